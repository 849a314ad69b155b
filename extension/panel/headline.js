// The headline as the panel draws it: an icon, a name, +N and an age. A lost machine comes before a busy session.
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
    /** Beside a session that wants attention. */
    _lost = new St.Icon({style_class: 'system-status-icon'});
    actor = line('claude-status-panel', this._icon, this._name, this._others, this._age, this._lost);
    /** The time that the age counts from, if one is shown. */
    since = '';

    /**
     * @param {import('./indicator.js').Parts} parts
     * @param {boolean} isBroken
     */
    sync({helper, settings, icons}, isBroken) {
        const {session, others = 0} = helper.board.headline ?? {};
        const lost = helper.missed.filter(({calls}) => calls);
        const isWanted = session !== undefined && session.attention !== 'none';
        let shown = {icon: icons.for(isBroken ? 'broken' : 'idle'), name: '', others: 0, since: ''};
        if (lost.length > 0 && !isWanted) {
            shown = {icon: icons.for('lost'), name: lost[0].machine, others: lost.length - 1, since: lost[0].since};
        } else if (session) {
            const name = words.name(session, settings.get_boolean('hide-details'));
            shown = {icon: icons.for(session), name, others, since: session.age_from};
        }
        this._icon.gicon = shown.icon;
        this._lost.set({gicon: icons.for('lost'), visible: lost.length > 0 && isWanted});
        show(this._name, settings.get_boolean('show-name') ? shown.name : '');
        show(this._others, shown.others > 0 ? `+${shown.others}` : '');
        this.since = settings.get_boolean('show-age') ? shown.since : '';
        show(this._age, this.since && words.age(this.since));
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
