// The headline over a fullscreen window, while a session wants the user. It takes no input.
import Clutter from 'gi://Clutter';
import Meta from 'gi://Meta';
import St from 'gi://St';

import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {Headline} from './headline.js';

export class Overlay {
    /** @type {{actor: St.Bin, headline: Headline} | null} */
    _shown = null;

    /** @param {import('./indicator.js').Parts} parts */
    sync(parts) {
        const monitor = Main.layoutManager.primaryMonitor;
        const isPanelHidden =
            parts.settings.get_boolean('show-over-fullscreen') && !Main.layoutManager.panelBox.visible;
        if (!monitor || !isPanelHidden || !parts.helper.isCalling) {
            this.destroy();
            return;
        }
        this._shown ??= create();
        this._shown.headline.sync(parts);
        this._shown.actor.set({x: monitor.x, y: monitor.y, width: monitor.width});
    }

    destroy() {
        if (!this._shown) return;
        this._shown.actor.destroy();
        this._shown = null;
        allowDirectDrawing(true);
    }
}

function create() {
    const headline = new Headline();
    headline.actor.add_style_class_name('claude-status-overlay');
    headline.actor.x_align = Clutter.ActorAlign.END;
    const actor = new St.Bin({child: headline.actor});
    Main.uiGroup.add_child(actor);
    allowDirectDrawing(false);
    return {actor, headline};
}

/**
 * A fullscreen window that draws straight to the screen has nothing over it. The calls moved in Shell 48.
 *
 * @param {boolean} allow
 */
function allowDirectDrawing(allow) {
    const name = allow ? 'enable_unredirect' : 'disable_unredirect';
    const {compositor} = /** @type {any} */ (global);
    if (compositor?.[name]) compositor[name]();
    else Meta[`${name}_for_display`](global.display);
}
