// The state of the set-up, as `doctor` finds it.
import Adw from 'gi://Adw';
import Gtk from 'gi://Gtk';

import {gettext as _} from 'resource:///org/gnome/Shell/Extensions/js/extensions/prefs.js';

import {run} from './program.js';

/** @typedef {{check: string, level: 'ok' | 'note' | 'fault', message: string, fix?: string | null}} Finding */

const LOOKS = {
    ok: {icon_name: 'object-select-symbolic', css_classes: ['success']},
    note: {icon_name: 'dialog-information-symbolic', css_classes: ['dim-label']},
    fault: {icon_name: 'dialog-warning-symbolic', css_classes: ['warning']},
};

export function setupGroup() {
    const button = new Gtk.Button({label: _('Check Again'), valign: Gtk.Align.CENTER});
    const group = new Adw.PreferencesGroup({header_suffix: button});
    /** @type {Adw.ActionRow[]} */
    let rows = [];

    const check = async () => {
        group.title = _('Checking…');
        button.sensitive = false;
        // What a jump would reach is said of each session, and the menu shows that.
        const findings = (await examine()).filter(({check: kind, level}) => kind !== 'jump' || level === 'fault');
        const faults = findings.filter(({level}) => level === 'fault');
        rows.forEach(row => group.remove(row));
        rows = [...faults, ...findings.filter(finding => !faults.includes(finding))].map(rowFor);
        rows.forEach(row => group.add(row));
        group.title = faults.length > 0 ? _('The Set-Up Needs Mending') : _('Everything Works');
        button.sensitive = true;
    };
    button.connect('clicked', check);
    group.connect('map', check);
    return group;
}

/** @param {Finding} finding */
function rowFor({check, level, message, fix}) {
    const titles = /** @type {Record<string, string>} */ ({
        binary: _('Program'),
        hooks: _('Hooks'),
        hook: _('Test Event'),
        registry: _('Claude Code’s Registry'),
        inotify: _('File Watching'),
        helper: _('Helper'),
        extension: _('Extension'),
        shortcuts: _('Shortcuts'),
        jump: _('Jump'),
        agent: _('Agent'),
        machine: _('Machine'),
    });
    // Messages hold paths and session names, so markup is switched off before they are set.
    const row = new Adw.ActionRow({use_markup: false, subtitle_selectable: true});
    row.set({title: titles[check] ?? check, subtitle: fix ? `${message}\n${fix}` : message});
    row.add_prefix(new Gtk.Image(LOOKS[level]));
    return row;
}

/** @returns {Promise<Finding[]>} */
async function examine() {
    try {
        return JSON.parse((await run('doctor', '--json')).output).findings;
    } catch {
        return [
            {
                check: 'binary',
                level: 'fault',
                message: _('It is missing, or cannot be run.'),
                fix: _('Install Claude Code Status again.'),
            },
        ];
    }
}
