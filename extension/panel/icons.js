// One shape for each state, so that none depends on colour.
import Gio from 'gi://Gio';

import {hasFailed} from './words.js';

/**
 * @param {Gio.File} folder - the extension's
 * @param {import('../helper.js').Session | 'idle' | 'broken'} subject
 */
export function iconFor(folder, subject) {
    const name = typeof subject === 'string' ? subject : subject.state;
    const variant = typeof subject !== 'string' && hasFailed(subject) ? 'failed' : name;
    return new Gio.FileIcon({file: folder.resolve_relative_path(`icons/${variant}-symbolic.svg`)});
}
