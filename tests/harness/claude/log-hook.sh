#!/bin/bash
# Appends the time and the payload to the hook log.
at=$EPOCHREALTIME
IFS= read -r -d '' payload
printf '%s\t%s\n' "$at" "${payload//$'\n'/}" >>/home/raw/hooks.log
