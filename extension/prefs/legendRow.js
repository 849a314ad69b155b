// What each icon means.
import Adw from 'gi://Adw';
import Gio from 'gi://Gio';
import Gtk from 'gi://Gtk';

import {gettext as _} from 'resource:///org/gnome/Shell/Extensions/js/extensions/prefs.js';

/** @param {Gio.File} folder - the extension's */
export function legendRow(folder) {
    const meanings = {
        blocked: _('Blocked: a prompt or a question needs your answer'),
        failed: _('Failed: a usage limit or an error stopped it'),
        waiting: _('Waiting: its turn is over'),
        busy: _('Busy: it is working'),
        stalled: _('Stalled: it is busy, but has been silent for a long time'),
        lost: _('Out of reach: a machine was lost with something going on'),
        'cut-off': _('Cut off: a session ended with something open'),
        idle: _('Idle: nothing needs you'),
        broken: _('Broken: the menu says what to mend'),
    };
    const legend = new Adw.ExpanderRow({title: _('What the Icons Mean')});
    for (const [name, title] of Object.entries(meanings)) {
        const row = new Adw.ActionRow({title});
        row.add_prefix(new Gtk.Image({gicon: Gio.FileIcon.new(folder.get_child(`icons/${name}-symbolic.svg`))}));
        legend.add_row(row);
    }
    return legend;
}
