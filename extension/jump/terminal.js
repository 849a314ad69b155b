// Runs a command in the user's default terminal. The command stays a list of words throughout.
import Gio from 'gi://Gio';
import GLib from 'gi://GLib';

import {trySpawn} from 'resource:///org/gnome/shell/misc/util.js';

const USUAL = ['xdg-terminal-exec', 'x-terminal-emulator', 'ptyxis', 'gnome-terminal', 'kgx'];
/** @type {Record<string, string[] | undefined>} What comes before the command, for those that take no `-e`. */
const BEFORE_COMMAND = {
    'xdg-terminal-exec': [],
    kitty: [],
    ptyxis: ['--'],
    'gnome-terminal': ['--'],
    kgx: ['--'],
    terminator: ['-x'],
    'xfce4-terminal': ['-x'],
};

/**
 * @param {string[]} command
 * @returns {boolean} whether a terminal was started
 */
export function openTerminal(command) {
    const settings = new Gio.Settings({schema_id: 'org.gnome.desktop.default-applications.terminal'});
    const configured = settings.get_string('exec') ?? '';
    const programs = settings.get_user_value('exec') ? [configured, ...USUAL] : [...USUAL, configured];
    const program = programs.find(each => each && GLib.find_program_in_path(each));
    if (!program) return false;
    // The distribution's `exec-arg` is for the distribution's terminal, so only the user's own counts.
    const chosen = program === configured && settings.get_user_value('exec-arg');
    const options = chosen
        ? [settings.get_string('exec-arg') ?? ''].filter(Boolean)
        : (BEFORE_COMMAND[GLib.path_get_basename(program)] ?? ['-e']);
    try {
        trySpawn([program, ...options, ...command]);
        return true;
    } catch {
        return false;
    }
}
