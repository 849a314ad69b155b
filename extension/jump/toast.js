// One line on the screen for a moment, in the style of the volume display. Not a notification.
import Pango from 'gi://Pango';
import St from 'gi://St';

import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {Timer} from '../timer.js';

const SHOWN_MS = 3000;

export class Toast {
    /** @type {St.Label | null} */
    _label = null;
    _timer = new Timer();

    /** @param {string} text */
    show(text) {
        this.destroy();
        const label = new St.Label({style_class: 'osd-window claude-status-toast', text});
        label.clutter_text.set({line_wrap: true, ellipsize: Pango.EllipsizeMode.NONE});
        Main.uiGroup.add_child(label);
        const {x, y, width, height} = global.display.get_monitor_geometry(global.display.get_current_monitor());
        // Tab labels are at the top of a terminal, and the newest lines of a reply at its bottom.
        label.set_position(Math.round(x + (width - label.width) / 2), Math.round(y + height / 4));
        this._label = label;
        this._timer.start(SHOWN_MS, () => this.destroy());
    }

    destroy() {
        this._timer.stop();
        // This runs a layout that is still queued, which the Shell would otherwise run on the destroyed label.
        this._label?.get_allocation_box();
        this._label?.destroy();
        this._label = null;
    }
}
