// The helper, over D-Bus. Nothing here waits for it, and its absence is an ordinary state.
import Gio from 'gi://Gio';
import GLib from 'gi://GLib';

import {EventEmitter} from 'resource:///org/gnome/shell/misc/signals.js';

import {Board, calls} from './board.js';
import {NAME, PATH, XML} from './interface.js';
import {SharedSettings} from './sharedSettings.js';
import {Timer} from './timer.js';

/** The pauses between attempts to start a helper that is missing or keeps dying. The last one repeats. */
const RETRY_MS = [50, 100, 250, 500, 1000, 3000, 10000];
/** A helper that ran for this long did not die of starting. */
const HEALTHY_MS = 2000;
const PING_MS = 20000;
const PATIENCE_MS = 3000;

/** @typedef {{code: string, message: string, fix?: string, command?: string} & Partial<Outage>} Problem */
/**
 * A machine that is out of reach, with what it had. `calls` is set once it belongs in the panel itself.
 *
 * @typedef {{machine: string, cause: string, since: string, wanting: number, busy: number, calls: boolean}} Outage
 */

/** @type {(variant?: GLib.Variant | null) => any} */
const unpack = variant => variant?.recursiveUnpack();

/** Emits `started`, `changed`, and `request` with the arguments of the `ShellRequest` signal. */
export class Helper extends EventEmitter {
    /** @type {'starting' | 'running' | 'silent' | 'missing'} */
    status = 'starting';
    board = new Board(() => null);

    /** @type {any} a proxy with the methods of the interface */
    _proxy = null;
    _cancellable = new Gio.Cancellable();
    _retry = new Timer();
    _nextPing = new Timer();
    _patience = new Timer();
    _failures = 0;
    _runningSince = 0;

    /** @param {Gio.Settings} settings */
    constructor(settings) {
        super();
        this._sharedSettings = new SharedSettings(settings, (method, values) => this.call(method, values));

        const HelperProxy = /** @type {any} */ (Gio.DBusProxy.makeProxyWrapper(XML));
        const adopt = (/** @type {Gio.DBusProxy | null} */ proxy) => {
            if (proxy && !this._cancellable.is_cancelled()) this._adopt(proxy);
        };
        new HelperProxy(Gio.DBus.session, NAME, PATH, adopt, this._cancellable, Gio.DBusProxyFlags.DO_NOT_AUTO_START);
    }

    destroy() {
        // No action is served from now on, so the helper stops watching for the user.
        if (this._proxy?.g_name_owner) this._proxy.ShellHelloRemote(false, () => {});
        this._cancellable.cancel();
        this._retry.stop();
        this._nextPing.stop();
        this._patience.stop();
        this._sharedSettings.destroy();
        this._proxy?.disconnectObject(this);
        this._proxy = null;
    }

    /** Whether nothing is known about the sessions. */
    get isBroken() {
        return this.status === 'missing' || this.status === 'silent';
    }

    /** Whether any session is unseen, so that the helper wants to know what the user does. */
    get watching() {
        return Boolean(this._property('Watching')?.get_uint32());
    }

    /** The name of the icon that stands for the whole board. */
    get icon() {
        if (this.isBroken) return 'broken';
        return this._property('ShellIcon')?.get_string()[0] ?? 'idle';
    }

    /**
     * A lost machine's last headline, while that is to be drawn.
     *
     * @returns {{name: string, discreet_name: string, was_calling: boolean} | null}
     */
    get echo() {
        const echo = unpack(this._property('ShellEcho'));
        return echo?.name ? echo : null;
    }

    /** @returns {Problem[]} */
    get problems() {
        return unpack(this._property('Problems')) ?? [];
    }

    /** The machines that went out of reach with something going on. */
    get missed() {
        return /** @type {Outage[]} */ (this.problems.filter(({wanting, busy}) => wanting || busy));
    }

    /** Whether the panel has something for the user to act on. */
    get isCalling() {
        const {headline} = this.board;
        return (
            (headline !== null && calls(headline.session)) ||
            this.icon === 'cut-off' ||
            this.missed.some(outage => outage.calls) ||
            Boolean(this.echo?.was_calling)
        );
    }

    /**
     * Resolves to null where the call fails, and never once the extension is disabled.
     *
     * @param {string} method
     * @param {unknown[]} values
     * @returns {Promise<any[] | null>}
     */
    call(method, ...values) {
        return new Promise(resolve => {
            const done = (/** @type {any[]} */ reply, /** @type {Error | null} */ error) => {
                if (error) console.debug(`Claude Code Status: ${method}: ${error}`);
                if (!this._cancellable.is_cancelled()) resolve(error ? null : reply);
            };
            this._proxy?.[`${method}Remote`](...values, this._cancellable, done);
        });
    }

    /**
     * Resolves to why the session did not start, or to nothing. That can take longer than a usual call may.
     *
     * @param {string} key
     * @returns {Promise<string>}
     */
    reopen(key) {
        const proxy = /** @type {Gio.DBusProxy} */ (this._proxy);
        const [values, flags] = [new GLib.Variant('(s)', [key]), Gio.DBusCallFlags.NONE];
        return new Promise(resolve => {
            proxy.call('Reopen', values, flags, GLib.MAXINT32, this._cancellable, (_proxy, result) => {
                if (this._cancellable.is_cancelled()) return;
                try {
                    resolve(unpack(proxy.call_finish(result))[0]);
                } catch (error) {
                    resolve(String(error));
                }
            });
        });
    }

    /** Has the helper look again at what changes without notice, or tries to start one. */
    refresh() {
        if (this.status === 'missing') {
            this._start();
        } else {
            this.call('Refresh');
            this.ping();
        }
    }

    /** Finds out whether the helper still answers. */
    ping() {
        if (this.status !== 'running' || this._patience.isPending) return;
        this._patience.start(PATIENCE_MS, () => this._setStatus('silent'));
        const proxy = /** @type {Gio.DBusProxy} */ (this._proxy);
        const flags = Gio.DBusCallFlags.NO_AUTO_START;
        proxy.call('org.freedesktop.DBus.Peer.Ping', null, flags, GLib.MAXINT32, this._cancellable, () => {
            if (this._cancellable.is_cancelled()) return;
            this._patience.stop();
            if (this.status === 'silent' && proxy.g_name_owner) this._setStatus('running');
            this._planPing();
        });
    }

    /** A helper that hangs would leave "Working" on the panel for ever. At rest it is not disturbed. */
    _planPing() {
        if (!this.board.sessions.some(session => session.state === 'busy')) this._nextPing.stop();
        else if (!this._nextPing.isPending) this._nextPing.start(PING_MS, () => this.ping());
    }

    /** @param {string} name */
    _property(name) {
        const proxy = /** @type {Gio.DBusProxy | null} */ (this._proxy);
        return this.status === 'running' ? proxy?.get_cached_property(name) : null;
    }

    /** @param {Helper['status']} status */
    _setStatus(status) {
        this.status = status;
        // Another helper counts its revisions anew.
        this.board = new Board(name => this._property(name));
        this._changed();
    }

    _changed() {
        this.board.outdate();
        this._planPing();
        this.emit('changed');
    }

    /** @param {Gio.DBusProxy} proxy */
    _adopt(proxy) {
        this._proxy = proxy;
        proxy.connectObject(
            'notify::g-name-owner',
            () => this._ownerChanged(),
            'g-properties-changed',
            (/** @type {unknown} */ _, /** @type {GLib.Variant} */ changes) => {
                this._sharedSettings.follow(unpack(changes.lookup_value('ShellSettings', null)));
                this._changed();
            },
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
        this._sharedSettings.offer();
        this.emit('started');
        this._setStatus('running');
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
        if (missing && this.status !== 'missing') this._setStatus('missing');
    }
}
