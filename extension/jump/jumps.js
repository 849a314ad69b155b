// Starts jumps, serves the helper's requests during them, and tells the user where one fell short.
import GLib from 'gi://GLib';

import {gettext as _} from 'resource:///org/gnome/shell/extensions/extension.js';

import {Requests} from './requests.js';
import {Toast} from './toast.js';

export class Jumps {
    toast = new Toast();
    _requests = new Requests();

    /** @param {import('../helper.js').Helper} helper */
    constructor(helper) {
        this._helper = helper;
        helper.connectObject('request', this._serve.bind(this), this);
    }

    destroy() {
        this._helper.disconnectObject(this);
        this._requests.destroy();
        this.toast.destroy();
    }

    /** @param {string} key */
    async to(key) {
        this._report(await this._helper.call('Focus', new GLib.Variant('(s)', [key])));
    }

    async toNext() {
        this._report(await this._helper.call('FocusNext'));
    }

    /**
     * @param {unknown} _helper
     * @param {number} serial
     * @param {string} action
     * @param {number} id - of a window
     * @param {string[]} words
     */
    async _serve(_helper, serial, action, id, words) {
        const {windows = [], text = ''} = await this._requests.serve(action, id, words);
        /** @type {[number, number, string, boolean][]} */
        const described = windows.map(window => [
            window.get_id(),
            Math.max(0, window.get_pid()),
            window.get_gtk_unique_bus_name() ?? '',
            window.has_focus(),
        ]);
        this._helper.call('ShellReply', new GLib.Variant('(ua(tusb)s)', [serial, described, text]));
    }

    /** @param {{reached?: string[], shortfall?: string, text?: string}[] | null} reply */
    _report(reply) {
        const {reached, shortfall, text = ''} = reply?.[0] ?? {};
        if (!reply) this.toast.show(_('The Claude Code Status helper is not running'));
        else if (!reached) this.toast.show(_('No session that can be reached needs you'));
        else if (shortfall && shortfall !== 'superseded')
            this.toast.show(explain(shortfall, reached.length > 0) ?? text);
    }
}

/**
 * @param {string} shortfall
 * @param {boolean} partly
 * @returns {string | undefined} nothing for a word from a later helper
 */
function explain(shortfall, partly) {
    return {
        gone: _('That session has ended'),
        unreachable: _('That session has no terminal here'),
        'switched-off': _('Its multiplexer is switched off in the settings'),
        sandboxed: _('That session is in a sandbox, and nothing from inside it is run'),
        'no-answer': _('Its multiplexer does not answer'),
        'no-pane': _('The session’s pane was not found'),
        'several-clients': _('Several terminals are attached, so no window was raised'),
        detached: _('No terminal could be opened for that session'),
        'no-window': partly
            ? _('Switched to the pane, but its window was not found')
            : _('The session’s window or tab was not found'),
        'no-tab': _('This is its window, but the tab could not be selected'),
    }[shortfall];
}
