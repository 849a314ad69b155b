// One shape for each state, so that none depends on colour.
import Gio from 'gi://Gio';

export class Icons {
    /** @type {Map<string, Gio.Icon>} */
    _loaded = new Map();

    /** @param {Gio.File} folder - the extension's */
    constructor(folder) {
        this._folder = folder;
    }

    /** @param {string} name - as the helper gives it */
    for(name) {
        const icon = this._loaded.get(name) ?? Gio.FileIcon.new(this._folder.get_child(`icons/${name}-symbolic.svg`));
        this._loaded.set(name, icon);
        return icon;
    }
}
