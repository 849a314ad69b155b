// The helper, over D-Bus. Nothing here waits for it, and its absence is an ordinary state.
import Gio from 'gi://Gio';
import GLib from 'gi://GLib';

import {EventEmitter} from 'resource:///org/gnome/shell/misc/signals.js';

import {Timer} from './timer.js';

const NAME = 'org.gnome.Shell.Extensions.ClaudeCodeStatus';
const PATH = '/org/gnome/Shell/Extensions/ClaudeCodeStatus';
const INTERFACE = `${NAME}1`;

/** The settings that affect the board or a jump. */
const HELPER_SETTINGS = ['stall-minutes', 'expiry-hours', 'dismiss-on-jump', 'zellij', 'tmux', 'ptyxis-tabs'];
/** The pauses between attempts to start a helper that is missing or keeps dying. The last one repeats. */
const RETRY_MS = [50, 100, 250, 500, 1000, 3000, 10000];
/** A helper that ran for this long did not die of starting. */
const HEALTHY_MS = 2000;

/**
 * A row of the board. docs/interfaces.md describes the fields.
 *
 * @typedef {object} Session
 * @property {string} key
 * @property {'blocked' | 'waiting' | 'busy' | 'idle'} state
 * @property {string} [reason]
 * @property {string} since
 * @property {string} name
 * @property {string} [discreet_name]
 * @property {string} cwd
 * @property {string} [title]
 * @property {string} [detail]
 * @property {string} [tool]
 * @property {string} [resets_at]
 * @property {string} [quiet_since]
 * @property {boolean} background_shell
 * @property {string} [host]
 * @property {string} [tab]
 * @property {boolean} detached
 * @property {boolean} reachable
 */

/** @typedef {Pick<Session, 'state' | 'reason' | 'since' | 'name' | 'quiet_since'>} Summary */
/** @typedef {{message: string, fix?: string, command?: string}} Problem */

/** @type {(variant?: GLib.Variant | null) => any} */
const unpack = variant => variant?.recursiveUnpack();

/** Emits `changed`, and `request` with the arguments of the `ShellRequest` signal. */
export class Helper extends EventEmitter {
    /** @type {'starting' | 'running' | 'missing'} */
    status = 'starting';

    /** @type {Gio.DBusProxy | null} */
    _proxy = null;
    _cancellable = new Gio.Cancellable();
    _retry = new Timer();
    _failures = 0;
    _runningSince = 0;

    /** @param {Gio.Settings} settings */
    constructor(settings) {
        super();
        this._settings = settings;
        settings.connectObject(
            'changed',
            (/** @type {unknown} */ _, /** @type {string} */ key) => {
                if (HELPER_SETTINGS.includes(key)) this._configure();
            },
            this,
        );

        const proxy = new Gio.DBusProxy({
            g_connection: Gio.DBus.session,
            g_name: NAME,
            g_object_path: PATH,
            g_interface_name: INTERFACE,
            g_flags: Gio.DBusProxyFlags.DO_NOT_AUTO_START,
        });
        proxy.init_async(GLib.PRIORITY_DEFAULT, this._cancellable, () => {
            if (!this._cancellable.is_cancelled()) this._adopt(proxy);
        });
    }

    destroy() {
        this._cancellable.cancel();
        this._retry.stop();
        this._settings.disconnectObject(this);
        this._proxy?.disconnectObject(this);
        this._proxy = null;
    }

    /**
     * Unpacks only what the panel shows, so that it costs the same however many sessions there are.
     *
     * @returns {Summary | null}
     */
    get first() {
        const sessions = this._proxy?.get_cached_property('Sessions');
        if (!sessions?.n_children()) return null;
        const fields = sessions.get_child_value(0);
        const text = (/** @type {string} */ name) =>
            /** @type {any} */ (fields.lookup_value(name, null)?.get_string()[0]);
        return {state: text('state'), reason: text('reason'), since: text('since'), name: text(this._nameField) ?? '…'};
    }

    /** @returns {Session[]} */
    get sessions() {
        const sessions = unpack(this._proxy?.get_cached_property('Sessions')) ?? [];
        return sessions.map((/** @type {any} */ session) => ({...session, name: session[this._nameField] ?? '…'}));
    }

    get _nameField() {
        return this._settings.get_boolean('hide-details') ? 'discreet_name' : 'name';
    }

    /** @returns {number} */
    get others() {
        return this._proxy?.get_cached_property('Others')?.get_uint32() ?? 0;
    }

    /** @returns {Problem[]} */
    get problems() {
        return unpack(this._proxy?.get_cached_property('Problems')) ?? [];
    }

    /**
     * Resolves to null where the call fails, and never once the extension is disabled.
     *
     * @param {string} method
     * @param {GLib.Variant | null} parameters
     * @returns {Promise<any[] | null>}
     */
    call(method, parameters = null) {
        return new Promise(resolve => {
            const proxy = this._proxy;
            proxy?.call(method, parameters, Gio.DBusCallFlags.NONE, -1, this._cancellable, (_, result) => {
                try {
                    resolve(unpack(proxy.call_finish(result)));
                } catch (error) {
                    console.debug(`Claude Code Status: ${method}: ${error}`);
                    if (!this._cancellable.is_cancelled()) resolve(null);
                }
            });
        });
    }

    /** Has the helper look again at what changes without notice, or tries to start one. */
    refresh() {
        if (this.status === 'missing') this._start();
        else this.call('Refresh');
    }

    /** @param {Gio.DBusProxy} proxy */
    _adopt(proxy) {
        this._proxy = proxy;
        proxy.connectObject(
            'notify::g-name-owner',
            () => this._ownerChanged(),
            'g-properties-changed',
            () => this.emit('changed'),
            'g-signal::ShellRequest',
            (/** @type {any[]} */ ...signal) => this.emit('request', ...signal[3].deepUnpack()),
            this,
        );
        if (proxy.g_name_owner) this._ownerChanged();
        else this._start();
    }

    _ownerChanged() {
        if (!this._proxy?.g_name_owner) {
            if (Date.now() - this._runningSince > HEALTHY_MS) this._failures = 0;
            this._retryLater(true);
            return;
        }
        this._retry.stop();
        this._runningSince = Date.now();
        this.status = 'running';
        this._configure();
        this.emit('changed');
    }

    _start() {
        const bus = Gio.DBus.session;
        bus.call(
            'org.freedesktop.DBus',
            '/org/freedesktop/DBus',
            'org.freedesktop.DBus',
            'StartServiceByName',
            new GLib.Variant('(su)', [NAME, 0]),
            null,
            Gio.DBusCallFlags.NONE,
            -1,
            this._cancellable,
            (_, result) => {
                let missing = false;
                try {
                    bus.call_finish(result);
                } catch {
                    missing = true;
                }
                // After a success, the proxy cancels this retry as soon as it sees the new owner.
                if (!this._cancellable.is_cancelled() && !this._proxy?.g_name_owner) this._retryLater(missing);
            },
        );
    }

    /** @param {boolean} missing */
    _retryLater(missing) {
        const pause = RETRY_MS[Math.min(this._failures++, RETRY_MS.length - 1)];
        this._retry.start(pause, () => this._start());
        if (missing && this.status !== 'missing') {
            this.status = 'missing';
            this.emit('changed');
        }
    }

    _configure() {
        const values = Object.fromEntries(HELPER_SETTINGS.map(key => [key, this._settings.get_value(key)]));
        this.call('Configure', new GLib.Variant('(a{sv})', [values]));
    }
}
