// One shape for each state, so that none depends on colour.
import Gio from 'gi://Gio';

import {hasFailed} from './words.js';

export class Icons {
    /** @type {Map<string, Gio.Icon>} */
    _loaded = new Map();

    /** @param {Gio.File} folder - the extension's */
    constructor(folder) {
        this._folder = folder;
    }

    /** @param {import('../board.js').Session | 'idle' | 'broken' | 'lost'} subject */
    for(subject) {
        const name = typeof subject === 'string' ? subject : shapeOf(subject);
        const icon = this._loaded.get(name) ?? Gio.FileIcon.new(this._folder.get_child(`icons/${name}-symbolic.svg`));
        this._loaded.set(name, icon);
        return icon;
    }
}

/** @param {import('../board.js').Session} session */
function shapeOf(session) {
    if (hasFailed(session)) return 'failed';
    return session.reason === 'stalled' ? 'stalled' : session.state;
}
