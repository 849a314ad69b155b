// Plays a sound when a session comes to want the user, if they have asked for that.
import Gio from 'gi://Gio';

import {gettext as _} from 'resource:///org/gnome/shell/extensions/extension.js';

import {calls} from './board.js';

/** @typedef {import('./board.js').Session} Session */

/** Sessions that stop together make one sound. */
const QUIET_MS = 3000;
/** One usage limit or outage stops every session, each at its next request. */
const SAME_FAILURE_MS = 15 * 60 * 1000;

export class Sound {
    /** @type {Map<string, Session> | null} by key */
    _sessions = null;
    /** @type {Map<string | undefined, number>} until when each kind of failure is no news */
    _knownFailures = new Map();
    _playedAt = 0;
    _notifications = new Gio.Settings({schema_id: 'org.gnome.desktop.notifications'});

    /**
     * @param {import('./helper.js').Helper} helper
     * @param {Gio.Settings} settings
     */
    constructor(helper, settings) {
        this._helper = helper;
        this._settings = settings;
        helper.connectObject('changed', () => this._sync(), this);
        settings.connectObject('changed::play-sound', () => this._sync(), this);
    }

    destroy() {
        this._helper.disconnectObject(this);
        this._settings.disconnectObject(this);
    }

    _sync() {
        const before = this._sessions;
        this._sessions = null;
        if (!this._settings.get_boolean('play-sound') || this._helper.status !== 'running') return;
        const {sessions} = this._helper.board;
        this._sessions = new Map(sessions.map(session => [session.key, session]));
        const arrived = sessions.filter(session => {
            const earlier = before?.get(session.key);
            const hasSnoozeEnded = Date.parse(earlier?.snoozed_until ?? '') <= Date.now();
            return calls(session) && (earlier?.episode !== session.episode || hasSnoozeEnded);
        });
        const news = arrived.filter(session => this._isNews(session));
        // The first board, at login or unlock, holds nothing that has just happened.
        if (before) news.forEach(session => this._announce(session));
    }

    /** @param {Session} session */
    _isNews({attention, reason, resets_at: resetsAt}) {
        if (attention !== 'recovery') return true;
        if (Date.now() < (this._knownFailures.get(reason) ?? 0)) return false;
        this._knownFailures.set(reason, resetsAt ? Date.parse(resetsAt) : Date.now() + SAME_FAILURE_MS);
        return true;
    }

    /** @param {Session} session */
    async _announce({key}) {
        const isDoNotDisturb = !this._notifications.get_boolean('show-banners');
        if (isDoNotDisturb) return;
        const [isInFront] = (await this._helper.call('InFront', key)) ?? [];
        if (isInFront || Math.abs(Date.now() - this._playedAt) < QUIET_MS) return;
        this._playedAt = Date.now();
        global.display.get_sound_player().play_from_theme('message-new-instant', _('A session needs you'), null);
    }
}
