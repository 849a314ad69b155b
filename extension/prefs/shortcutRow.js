// A row that shows a shortcut, and the dialog that captures a new one.
import Adw from 'gi://Adw';
import Gdk from 'gi://Gdk';
import GLib from 'gi://GLib';
import Gtk from 'gi://Gtk';

import {gettext as _} from 'resource:///org/gnome/Shell/Extensions/js/extensions/prefs.js';

import {objectionTo} from './clashes.js';

/** @typedef {import('gi://Gio').default.Settings} Settings */

/**
 * @param {Settings} settings
 * @param {string} key
 * @param {string} title
 * @param {string} subtitle
 */
export function shortcutRow(settings, key, title, subtitle) {
    const row = new Adw.ActionRow({title, subtitle, activatable: true});
    const label = new Gtk.ShortcutLabel({disabled_text: _('Disabled'), valign: Gtk.Align.CENTER});
    const reset = new Gtk.Button({
        icon_name: 'edit-undo-symbolic',
        tooltip_text: _('Reset'),
        valign: Gtk.Align.CENTER,
        css_classes: ['flat'],
    });
    reset.connect('clicked', () => settings.reset(key));
    const sync = () => {
        label.set_accelerator(settings.get_strv(key)[0] ?? '');
        reset.visible = settings.get_user_value(key) !== null;
    };
    settings.connect(`changed::${key}`, sync);
    sync();
    row.add_suffix(label);
    row.add_suffix(reset);
    row.connect('activated', () => capture(/** @type {Gtk.Window} */ (row.get_root()), settings, key));
    return row;
}

/**
 * @param {Gtk.Window} parent
 * @param {Settings} settings
 * @param {string} key
 */
function capture(parent, settings, key) {
    const status = new Adw.StatusPage({
        icon_name: 'preferences-desktop-keyboard-shortcuts-symbolic',
        title: _('Press the New Shortcut'),
        description: _('Esc cancels. Backspace disables the shortcut.'),
        css_classes: ['compact'],
    });
    const content = new Adw.ToolbarView({content: status});
    content.add_top_bar(new Adw.HeaderBar());
    const dialog = new Adw.Window({
        title: _('Set Shortcut'),
        content,
        transient_for: parent,
        modal: true,
        default_width: 420,
        default_height: 300,
    });

    const keys = new Gtk.EventControllerKey({propagation_phase: Gtk.PropagationPhase.CAPTURE});
    keys.connect('key-pressed', (_controller, pressed, keycode, state) => {
        if (/** @type {Gdk.KeyEvent} */ (keys.get_current_event()).is_modifier()) return Gdk.EVENT_STOP;
        const modifiers = state & Gtk.accelerator_get_default_mod_mask();
        // The key's own symbol, so that Shift+1 is not saved as "!".
        const [found, unshifted] = dialog.get_display().translate_key(keycode, 0, 0);
        const keyval = found ? unshifted : Gdk.keyval_to_lower(pressed);
        const accelerator = Gtk.accelerator_name(keyval, modifiers) ?? '';

        if (modifiers || ![Gdk.KEY_Escape, Gdk.KEY_BackSpace].includes(keyval)) {
            const objection = objectionTo(keyval, modifiers, settings, key);
            if (objection) {
                status.description = GLib.markup_escape_text(objection, -1);
                return Gdk.EVENT_STOP;
            }
            settings.set_strv(key, [accelerator]);
        } else if (keyval === Gdk.KEY_BackSpace) {
            settings.set_strv(key, []);
        }
        dialog.close();
        return Gdk.EVENT_STOP;
    });
    dialog.add_controller(keys);
    dialog.present();
    // Otherwise the Shell would act on the keys, and they would never arrive here. It ends with the window.
    /** @type {Gdk.Toplevel} */ (dialog.get_surface()).inhibit_system_shortcuts(null);
}
