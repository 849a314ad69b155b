// Why a jump fell short, in the user's language.
import {gettext as _} from 'resource:///org/gnome/shell/extensions/extension.js';

/**
 * @param {string} shortfall
 * @param {boolean} partly - whether anything was reached
 * @returns {string | undefined} empty where there is nothing to say, and undefined for a later helper's word
 */
export function explain(shortfall, partly) {
    switch (shortfall) {
        case 'gone':
            return _('That session has ended');
        case 'unreachable':
            return _('That session has no terminal here');
        case 'switched-off':
            return _('Its multiplexer is switched off in the settings');
        case 'sandboxed':
            return _('That session is in a sandbox, and nothing from inside it is run');
        case 'no-answer':
            return _('Its multiplexer does not answer');
        case 'no-pane':
            return _('The session’s pane was not found');
        case 'no-socket':
            return _('Its multiplexer’s socket file was removed. “claude-code-status doctor” names the cure');
        case 'covered':
            return _('A tmux popup is open over the session. Close it to get there');
        case 'copy-mode':
            return _('The pane is in copy mode or shows a list. Leave that to see the session');
        case 'behind':
            return _('This conversation cannot be brought to the front. Choose it there');
        case 'maybe-behind':
            return _('Several conversations are open there, and another may be in front');
        case 'frozen':
            return _('The session’s terminal does not respond');
        case 'place-gone':
            return _('The place where you began has been closed');
        case 'unknown-layer':
            return _('The session is inside a program that cannot be steered, and may not be in view');
        case 'elsewhere':
            return _('The session is open in another terminal, or in none');
        case 'several-clients':
            return _('Several terminals are attached, so no window was raised');
        case 'detached':
            return _('No terminal could be opened for that session');
        case 'no-desktop':
            return _('The Shell did not answer in time, so no window was raised');
        case 'no-window':
            return partly
                ? _('Switched to the pane, but its window was not found')
                : _('The session’s window or tab was not found');
        case 'no-tab':
            return _('This is its window, but the tab could not be selected');
        case 'no-link':
            return _('That session’s machine is out of reach');
        case 'no-log-in':
            return _('No terminal here is logged in to that session');
        case 'no-way-back':
            return _('Nowhere to go back to');
        case 'superseded':
            return '';
        default:
            return undefined;
    }
}
