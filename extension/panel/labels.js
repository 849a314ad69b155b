// Labels for a session's text, which is always plain text and never markup.
import Clutter from 'gi://Clutter';
import Pango from 'gi://Pango';
import St from 'gi://St';

/** Secondary text is dimmed by opacity, which suits any theme's colours, and not at all in high contrast. */
export const dimmed = () => (St.Settings.get().high_contrast ? 255 : 175);

/**
 * @param {string} styleClass
 * @param {Pango.EllipsizeMode} ellipsize
 */
export function label(styleClass, ellipsize = Pango.EllipsizeMode.END) {
    const actor = new St.Label({
        style_class: styleClass,
        x_align: Clutter.ActorAlign.START,
        y_align: Clutter.ActorAlign.CENTER,
    });
    actor.clutter_text.ellipsize = ellipsize;
    return actor;
}

/**
 * @param {string} styleClass
 * @param {string} text
 */
export function paragraph(styleClass, text) {
    const actor = new St.Label({style_class: styleClass, text, x_expand: true});
    actor.clutter_text.set({
        line_wrap: true,
        line_wrap_mode: Pango.WrapMode.WORD_CHAR,
        ellipsize: Pango.EllipsizeMode.NONE,
    });
    return actor;
}

/**
 * @param {string} styleClass
 * @param {Clutter.Actor[]} children
 */
export function line(styleClass, ...children) {
    const box = new St.BoxLayout({style_class: styleClass, x_expand: true});
    children.forEach(child => box.add_child(child));
    return box;
}

/**
 * `orientation` throws before Shell 48, and `vertical` from 51 on. The layout manager's works in all.
 *
 * @param {string} styleClass
 * @param {Clutter.Actor[]} children
 */
export function column(styleClass, ...children) {
    const box = line(styleClass, ...children);
    /** @type {Clutter.BoxLayout} */ (box.layout_manager).orientation = Clutter.Orientation.VERTICAL;
    return box;
}
