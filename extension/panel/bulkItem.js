// Marks every unread session as seen, and then offers to undo that.
import GObject from 'gi://GObject';

import {gettext as _, ngettext} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as PopupMenu from 'resource:///org/gnome/shell/ui/popupMenu.js';

/** @typedef {[key: string, episode: string]} Episode */

export class BulkItem extends PopupMenu.PopupMenuItem {
    static {
        GObject.registerClass(this);
    }

    /** @param {(episodes: Episode[], undo: boolean) => void} mark */
    constructor(mark) {
        super('');
        this._mark = mark;
        /** @type {Episode[]} */
        this._unseen = [];
        /** @type {Episode[]} */
        this._marked = [];
        this.hide();
    }

    clear() {
        this._marked = [];
        this.hide();
    }

    /** Leaves the menu open, for the undo. */
    activate() {
        const undo = this._marked.length > 0;
        this._mark(undo ? this._marked : this._unseen, undo);
        this._marked = undo ? [] : this._unseen;
    }

    /**
     * Once shown it stays until the menu opens again, so that nothing moves up under the pointer.
     *
     * @param {import('../board.js').Session[]} sessions
     */
    sync(sessions) {
        this._unseen = sessions.filter(({can}) => can?.includes('mark_seen')).map(({key, episode}) => [key, episode]);
        this.visible ||= this._unseen.length > 0;
        const marked = this._marked.length;
        this.sensitive = marked > 0 || this._unseen.length > 0;
        const undo = ngettext('Undo Marking %d as Seen', 'Undo Marking %d as Seen', marked).format(marked);
        this.label.text = marked > 0 ? undo : _('Mark All as Seen');
    }
}
