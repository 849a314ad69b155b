// Dismisses every session of one kind, and then offers to undo that.
import GObject from 'gi://GObject';

import {ngettext} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as PopupMenu from 'resource:///org/gnome/shell/ui/popupMenu.js';

/** @typedef {import('../board.js').Session} Session */

export class BulkItem extends PopupMenu.PopupMenuItem {
    static {
        GObject.registerClass(this);
    }

    /**
     * @param {(session: Session) => boolean} matches
     * @param {(count: number) => string} wording
     * @param {(keys: string[], undo: boolean) => void} dismiss
     */
    constructor(matches, wording, dismiss) {
        super('');
        this._matches = matches;
        this._wording = wording;
        this._dismiss = dismiss;
        /** @type {string[]} */
        this._matching = [];
        /** @type {string[]} */
        this._dismissed = [];
        this.hide();
    }

    clear() {
        this._dismissed = [];
        this.hide();
    }

    /** Leaves the menu open, for the undo. */
    activate() {
        const undo = this._dismissed.length > 0;
        this._dismiss(undo ? this._dismissed : this._matching, undo);
        this._dismissed = undo ? [] : this._matching;
    }

    /**
     * Once shown it stays until the menu opens again, so that nothing moves up under the pointer.
     *
     * @param {Session[]} sessions
     */
    sync(sessions) {
        this._matching = sessions.filter(this._matches).map(({key}) => key);
        const [count, undoable] = [this._matching.length, this._dismissed.length];
        this.visible ||= count > 0;
        this.label.text =
            undoable > 0
                ? ngettext('Undo Dismissing %d Session', 'Undo Dismissing %d Sessions', undoable).format(undoable)
                : this._wording(count).format(count);
    }
}
