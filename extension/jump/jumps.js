// Starts jumps, serves the helper's requests, and tells the user where a jump fell short.
import {gettext as _, ngettext} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {calls} from '../board.js';
import * as words from '../panel/words.js';
import {Timer} from '../timer.js';
import {Requests} from './requests.js';
import {explain} from './shortfalls.js';
import {Toast} from './toast.js';

/** A jump that takes longer says that it is on its way. */
const SLOW_MS = 300;

export class Jumps {
    toast = new Toast();
    _jumpsUnderWay = 0;
    _slow = new Timer();

    /**
     * @param {import('../helper.js').Helper} helper
     * @param {import('gi://Gio').default.Settings} settings
     * @param {import('../presence.js').Presence} presence
     * @param {import('./keyboardHold.js').KeyboardHold} hold
     */
    constructor(helper, settings, presence, hold) {
        this._settings = settings;
        this._hold = hold;
        this._helper = helper;
        this._requests = new Requests(presence);
        helper.connectObject('request', this._serve.bind(this), this);
        helper.connectObject('started', () => helper.call('ShellHello', true), this);
    }

    destroy() {
        this._helper.disconnectObject(this);
        this._requests.destroy();
        this._slow.stop();
        this.toast.destroy();
    }

    /** @param {string} key */
    to(key) {
        this._jump('Focus', key);
    }

    toNext() {
        this._jump('FocusNext');
    }

    back() {
        this._jump('Back');
    }

    /**
     * @param {string} method
     * @param {string[]} values
     */
    async _jump(method, ...values) {
        Main.panel.menuManager.activeMenu?.close();
        this._helper.ping();
        this._hold.begin();
        this._jumpsUnderWay++;
        this.toast.destroy();
        this._slow.start(SLOW_MS, () => this.toast.show(_('Jumping…')));
        const reply = this._helper.isBroken ? null : await this._helper.call(method, ...values);
        if (--this._jumpsUnderWay === 0) {
            this._hold.end();
            this._slow.stop();
            this.toast.destroy();
        }
        const message = reply ? this._messageFor(reply[0]) : _('The Claude Code Status helper is not running');
        if (message) this.toast.show(message);
    }

    /** @param {Record<string, import('gi://GLib').default.Variant | undefined>} outcome */
    _messageFor({reached, shortfall, text, key, position, count, silent}) {
        const unanswered = (silent?.get_strv() ?? []).map(machine => _('%s does not answer').format(machine));
        const lost = [...this._helper.missed.map(words.missed), ...unanswered];
        if (!reached) return [this._whyStay(lost.length > 0), ...lost].filter(Boolean).join('\n');
        const fault =
            shortfall && (explain(shortfall.get_string()[0], reached.n_children() > 0) ?? text?.get_string()[0]);
        if (!position || !count || shortfall?.get_string()[0] === 'superseded') return fault;
        const session = this._helper.board.sessions.find(each => each.key === key?.get_string()[0]);
        const name = session ? words.name(session, this._settings.get_boolean('hide-details')) : '';
        // Translators: a session's name, and where the user is in a round of the sessions that want attention.
        const progress = _('%s, %d of %d').format(name, position.get_uint32(), count.get_uint32());
        return [progress, fault, ...lost].filter(Boolean).join('\n');
    }

    /** @param {boolean} isAnyMachineMissed */
    _whyStay(isAnyMachineMissed) {
        const wanting = this._helper.board.sessions.filter(calls);
        if (wanting.some(({reachable}) => !reachable)) return _('A session needs you, but it has no terminal here');
        if (isAnyMachineMissed) return '';
        if (this._helper.problems.some(({code}) => code === 'file-unreadable'))
            return _('Sessions may be missing, because a file cannot be read. The menu names it');
        const cutOff = this._helper.board.cutOff.filter(entry => entry.was_open).length;
        if (cutOff > 0 && wanting.length === 0) {
            return ngettext(
                '%d session was cut off. The menu can reopen it',
                '%d sessions were cut off. The menu can reopen them',
                cutOff,
            ).format(cutOff);
        }
        if (wanting.length > 0) return _('No other session needs you');
        const snoozed = this._helper.board.sessions.filter(session => session.snoozed_until).length;
        if (snoozed === 0) return _('All caught up. No session needs you');
        return ngettext(
            'All caught up, apart from %d snoozed session',
            'All caught up, apart from %d snoozed sessions',
            snoozed,
        ).format(snoozed);
    }

    /**
     * @param {unknown} _helper
     * @param {number} serial
     * @param {string} action
     * @param {number} id - of a window
     * @param {string[]} values
     */
    async _serve(_helper, serial, action, id, values) {
        const {windows = [], text = '', failure} = await this._requests.serve(action, id, values);
        // From here on the terminal must know that it has the keyboard. Some select a tab only then.
        if (action === 'activate' || action === 'await-focus') this._hold.end();
        const described = windows.map(window => [
            window.get_id(),
            Math.max(0, window.get_pid()),
            window.title ?? '',
            window.has_focus(),
            window.get_gtk_unique_bus_name() ?? '',
            window.get_gtk_application_object_path() ?? '',
            window.get_gtk_window_object_path() ?? '',
        ]);
        if (failure) this._helper.call('ShellFail', serial, failure);
        else this._helper.call('ShellReply', serial, described, text);
    }
}
