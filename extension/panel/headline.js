// The headline as the panel draws it: an icon, a name, +N and an age. A lost machine comes before a busy session.
import Pango from 'gi://Pango';
import St from 'gi://St';

import {calls} from '../board.js';
import {dimmed, label, line} from './labels.js';
import * as words from './words.js';

const ECHO_OPACITY = 130;
const BUSY_OPACITY = 190;

/** A small icon and a number, for what else wants the user. */
class Count {
    _icon = new St.Icon({style_class: 'system-status-icon'});
    _number = label('claude-status-figure', Pango.EllipsizeMode.NONE);
    actor = line('claude-status-count', this._icon, this._number);

    /**
     * @param {import('gi://Gio').default.Icon} icon
     * @param {number} count
     */
    show(icon, count) {
        this._icon.gicon = icon;
        this._number.text = String(count);
        this.actor.visible = count > 0;
    }
}

export class Headline {
    _icon = new St.Icon({style_class: 'system-status-icon'});
    _name = label('claude-status-panel-name');
    _others = label('claude-status-figure', Pango.EllipsizeMode.NONE);
    _age = label('claude-status-figure', Pango.EllipsizeMode.NONE);
    /** Beside a session that wants attention. */
    _lost = new St.Icon({style_class: 'system-status-icon'});
    _unread = new Count();
    _cutOff = new Count();
    actor = line(
        'claude-status-panel',
        this._icon,
        this._name,
        this._others,
        this._age,
        this._unread.actor,
        this._cutOff.actor,
        this._lost,
    );
    /** The time that the age counts from, if one is shown. */
    since = '';

    /** @param {import('./indicator.js').Parts} parts */
    sync({helper, settings, icons}) {
        const {session, others = 0, unread = 0} = helper.board.headline ?? {};
        const lost = helper.missed.filter(outage => outage.calls);
        const cutOff = helper.board.cutOff.filter(calls);
        const isWanted = session !== undefined && calls(session);
        let shown = {name: '', others: 0, since: ''};
        if (helper.icon === 'lost' && lost.length > 0) {
            shown = {name: lost[0].machine, others: lost.length - 1, since: lost[0].since};
        } else if (helper.icon === 'cut-off') {
            const [first, ...rest] = cutOff;
            const name = first ? words.name(first, settings.get_boolean('hide-details')) : '';
            shown = {name, others: rest.length, since: first?.ended_at ?? ''};
        } else if (helper.echo) {
            shown.name = words.name(helper.echo, settings.get_boolean('hide-details'));
        } else if (session) {
            shown = {name: words.name(session, settings.get_boolean('hide-details')), others, since: session.age_from};
        }
        const usualOpacity = helper.icon === 'busy' ? Math.max(BUSY_OPACITY, dimmed()) : 255;
        this.actor.opacity = helper.echo ? ECHO_OPACITY : usualOpacity;
        this._name.set_style(helper.icon === 'busy' ? 'font-weight: normal' : null);
        this._unread.show(icons.for('waiting'), unread);
        this._cutOff.show(icons.for('cut-off'), helper.icon === 'cut-off' ? 0 : cutOff.length);
        this._icon.gicon = icons.for(helper.icon);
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
