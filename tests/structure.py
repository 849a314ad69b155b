#!/usr/bin/env python3
"""Fails if a Rust module imports, by any route, one that imports it. A module includes the files in its folder."""

import graphlib
import re
import sys
from pathlib import Path


def first_words(path):
    """Of `a::b`, or of each path in `{a::b, c::{d, e}}`."""
    inner = path[1:-1] if path.startswith("{") else path
    while "{" in inner:
        inner = re.sub(r"\{[^{}]*\}", "", inner)
    return {re.match(r"\s*(\w*)", part)[1] for part in inner.split(",")}


def imports(source):
    root = next(path for path in (source / "lib.rs", source / "main.rs") if path.exists())
    modules = {path.stem for path in source.glob("*.rs")} - {root.stem}
    owners = {module: module for module in modules}
    for module, names in re.findall(r"^(?:pub )?use (\w+)::([^;]+);", root.read_text(), re.M):
        owners.update(dict.fromkeys(first_words(names) if module in modules else [], module))

    graph = {}
    for module in modules:
        text = "".join(path.read_text() for path in [source / f"{module}.rs", *(source / module).rglob("*.rs")])
        paths = re.findall(r"use crate::([^;]+);", text) + re.findall(r"\bcrate::(\w+)", text)
        graph[module] = {owners[word] for path in paths for word in first_words(path) if word in owners} - {module}
    return graph


circles = []
for source in sorted(Path(__file__).resolve().parent.parent.glob("crates/*/src")):
    try:
        graphlib.TopologicalSorter(imports(source)).prepare()
    except graphlib.CycleError as error:
        circles.append(f"{source.parent.name}: {' <- '.join(error.args[1])}")
sys.exit("\n".join(circles) or None)
