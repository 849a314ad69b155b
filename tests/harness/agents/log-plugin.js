// An opencode plugin that notes its own loading, and every event, for a trace.
import {appendFileSync} from 'node:fs';

function log(payload) {
    const event = {at: Date.now() / 1000, kind: 'plugin', pid: process.pid, payload};
    appendFileSync('/home/raw/plugin.jsonl', `${JSON.stringify(event)}\n`);
}

export const Log = async () => {
    log({type: '(loaded)'});
    return {event: async ({event}) => log(event)};
};
