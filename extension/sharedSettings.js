// The settings that the helper and the commands read. Their file owns them: GSettings follows it, and the helper is
// sent only what the user changes.
import GLib from 'gi://GLib';

/** @typedef {import('gi://Gio').default.Settings} Settings */

const KEYS = [
    'stall-minutes',
    'expiry-hours',
    'zellij',
    'tmux',
    'ptyxis-tabs',
    'track-seen',
    'show-last-line',
    'hide-details',
    'play-sound',
];

export class SharedSettings {
    _isFollowing = false;

    /**
     * @param {Settings} settings
     * @param {(method: string, values: object) => Promise<any[] | null>} callHelper
     */
    constructor(settings, callHelper) {
        this._settings = settings;
        this._callHelper = callHelper;
        const send = (/** @type {unknown} */ _, /** @type {string} */ key) => {
            if (KEYS.includes(key) && !this._isFollowing) callHelper('Configure', {[key]: settings.get_value(key)});
        };
        settings.connectObject('changed', send, this);
    }

    destroy() {
        this._settings.disconnectObject(this);
    }

    /** A new helper takes those of our values that its file has never had. */
    async offer() {
        const ours = Object.fromEntries(KEYS.map(key => [key, this._settings.get_value(key)]));
        const [theirs] = (await this._callHelper('ShellOfferSettings', ours)) ?? [];
        this.follow(theirs && new GLib.Variant('a{sv}', theirs).recursiveUnpack());
    }

    /** @param {Record<string, boolean | number>} [values] */
    follow(values = {}) {
        this._isFollowing = true;
        for (const [key, value] of Object.entries(values)) {
            if (!KEYS.includes(key) || this._settings.get_value(key).unpack() === value) continue;
            if (typeof value === 'boolean') this._settings.set_boolean(key, value);
            else this._settings.set_uint(key, value);
        }
        this._isFollowing = false;
    }
}
