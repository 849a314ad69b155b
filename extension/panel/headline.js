// The headline as the panel draws it: an icon, a name, +N and an age.
import Pango from 'gi://Pango';
import St from 'gi://St';

import {dimmed, label, line} from './labels.js';
import * as words from './words.js';

export class Headline {
    _icon = new St.Icon({style_class: 'system-status-icon'});
    // What tells two sessions apart is at the end of their names.
    _name = label('claude-status-panel-name', Pango.EllipsizeMode.MIDDLE);
    _others = label('claude-status-figure', Pango.EllipsizeMode.NONE);
    _age = label('claude-status-figure', Pango.EllipsizeMode.NONE);
    actor = line('claude-status-panel', this._icon, this._name, this._others, this._age);

    /**
     * @param {import('./indicator.js').Parts} parts
     * @param {boolean} isBroken
     */
    sync({helper, settings, icons}, isBroken) {
        const {session, others = 0} = helper.board.headline ?? {};
        const name = session ? words.name(session, settings.get_boolean('hide-details')) : '';
        this._icon.gicon = icons.for(session ?? (isBroken ? 'broken' : 'idle'));
        show(this._name, settings.get_boolean('show-name') ? name : '');
        show(this._others, others > 0 ? `+${others}` : '');
        show(this._age, session && settings.get_boolean('show-age') ? words.age(session.age_from) : '');
        this._age.opacity = dimmed();
    }
}

/**
 * @param {St.Label} actor
 * @param {string} text
 */
function show(actor, text) {
    actor.set({text, visible: text !== ''});
}
