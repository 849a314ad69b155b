// The machines whose sessions are listed too, and those that the user is logged in to and could add.
import Adw from 'gi://Adw';
import Gtk from 'gi://Gtk';

import {gettext as _} from 'resource:///org/gnome/Shell/Extensions/js/extensions/prefs.js';

import {run} from './program.js';

/** @typedef {{name: string, connected: boolean, cause: string | null, fix: string | null}} Machine */

export class MachinesGroup {
    widget = new Adw.PreferencesGroup({
        title: _('Other Machines'),
        description: _('Their sessions show here too, over your own ssh. Nothing is connected to until you add it.'),
    });
    _entry = new Adw.EntryRow({title: _('An ssh destination to add'), show_apply_button: true});
    _install = new Adw.SwitchRow({
        title: _('Install There'),
        subtitle: _('Copies the program, and registers its hooks'),
        active: true,
    });
    /** @type {Adw.ActionRow[]} */
    _rows = [];

    constructor() {
        this.widget.add(this._entry);
        this.widget.add(this._install);
        this._entry.connect('apply', () => this._add(this._entry.text.trim()));
        this.widget.connect('map', () => this._change());
    }

    /** @param {string} name */
    _add(name) {
        // After `--` comes a command, so a name that looks like an option is not passed on at all.
        if (!name || name.startsWith('-')) this._entry.add_css_class('error');
        else this._change('add', name, ...(this._install.active ? ['--install'] : []));
    }

    /** @param {string[]} words - a `machine` command to run before the list is read again */
    async _change(...words) {
        // GTK warns if an entry is made insensitive while it has the focus.
        if (words.length > 0) this.widget.get_root()?.set_focus(null);
        this.widget.sensitive = words.length === 0;
        const rows = [];
        try {
            const {output = '', errors = ''} = words.length > 0 ? await run('machine', ...words) : {};
            const said = (errors || output).trim().split('\n').at(-1);
            if (said) rows.push(plainRow(said, ''));
            const list = JSON.parse((await run('machine', 'list', '--json')).output);
            rows.push(...list.machines.map(this._machineRow, this), ...list.logged_in.map(this._offerRow, this));
        } catch {
            rows.push(plainRow(_('The list cannot be read'), _('The Set-Up page says why.')));
        }
        this._rows.forEach(row => this.widget.remove(row));
        this._rows = rows;
        rows.forEach(row => this.widget.add(row));
        this._entry.remove_css_class('error');
        this.widget.sensitive = true;
    }

    /** @param {Machine} machine */
    _machineRow({name, connected, cause, fix}) {
        const row = plainRow(name, connected ? _('Connected') : `${cause}\n${fix}`);
        row.add_suffix(button(_('Remove'), () => this._change('remove', name)));
        return row;
    }

    /** @param {string} name */
    _offerRow(name) {
        const row = plainRow(name, _('You are logged in to it'));
        row.add_suffix(button(_('Add'), () => this._add(name)));
        return row;
    }
}

/**
 * @param {string} title
 * @param {string} subtitle
 */
function plainRow(title, subtitle) {
    const row = new Adw.ActionRow({use_markup: false});
    row.set({title, subtitle});
    return row;
}

/**
 * @param {string} label
 * @param {() => void} clicked
 */
function button(label, clicked) {
    const widget = new Gtk.Button({label, valign: Gtk.Align.CENTER});
    widget.connect('clicked', clicked);
    return widget;
}
