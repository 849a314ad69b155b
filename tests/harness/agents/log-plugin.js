// Notes every event that opencode gives a plugin, and in a terminal of opencode 2 each change of view.
import {appendFileSync} from 'node:fs';

function log(payload) {
    const event = {at: Date.now() / 1000, kind: 'plugin', pid: process.pid, payload};
    appendFileSync('/home/raw/plugin.jsonl', `${JSON.stringify(event)}\n`);
}

async function followService(context) {
    log({type: '(service)', directory: context.location.directory});
    for await (const event of context.event.subscribe()) log(event);
}

async function followTerminal(context) {
    log({type: '(terminal)'});
    const solid = await import('solid-js');
    solid.createRoot(() =>
        solid.createEffect(() => {
            const route = context.ui.router.current();
            log({type: '(view)', route, root: route.sessionID && context.data.session.root(route.sessionID)});
        }),
    );
}

export default {
    id: 'log',
    server: async ({directory}) => {
        log({type: '(loaded)', directory});
        return {event: async ({event}) => log(event)};
    },
    setup: context => {
        if (context.ui) followTerminal(context);
        else if (context.event) followService(context);
    },
};
