// Runs a command in the user's default terminal. The command stays a list of words throughout.
import Gio from 'gi://Gio';
import GLib from 'gi://GLib';

import {trySpawn} from 'resource:///org/gnome/shell/misc/util.js';

const USUAL = [
    ['xdg-terminal-exec'],
    ['x-terminal-emulator', '-e'],
    ['ptyxis', '--'],
    ['gnome-terminal', '--'],
    ['kgx', '--'],
];

/**
 * @param {string[]} command
 * @returns {string} the terminal's name, or nothing
 */
export function openTerminal(command) {
    const settings = new Gio.Settings({schema_id: 'org.gnome.desktop.default-applications.terminal'});
    const configured = [settings.get_string('exec') ?? '', settings.get_string('exec-arg') ?? ''].filter(Boolean);
    const terminals = settings.get_user_value('exec') ? [configured, ...USUAL] : [...USUAL, configured];
    const terminal = terminals.find(([program]) => program && GLib.find_program_in_path(program));
    try {
        if (terminal) trySpawn([...terminal, ...command]);
        return terminal?.[0] ?? '';
    } catch {
        return '';
    }
}
