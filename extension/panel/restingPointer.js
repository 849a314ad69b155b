// A menu item that comes up under the pointer takes the selection, although the user has opened the menu by a key.
import Clutter from 'gi://Clutter';

import * as PopupMenu from 'resource:///org/gnome/shell/ui/popupMenu.js';

/**
 * Keeps the items from following the pointer, until that moves or the menu closes.
 *
 * @param {PopupMenu.PopupMenu} popup
 */
export function ignoreRestingPointer(popup) {
    const [x, y] = global.get_pointer();
    const items = new Set(itemsIn(popup.box).filter(item => item.track_hover));
    const owner = {};
    const restore = () => {
        popup.disconnectObject(owner);
        popup.actor.disconnectObject(owner);
        // Some may have been destroyed meanwhile.
        for (const item of itemsIn(popup.box)) item.track_hover ||= items.has(item);
    };
    const restoreIfMoved = (/** @type {unknown} */ _actor, /** @type {Clutter.Event} */ event) => {
        const [newX, newY] = global.get_pointer();
        if (event.type() === Clutter.EventType.MOTION && (newX !== x || newY !== y)) restore();
        return Clutter.EVENT_PROPAGATE;
    };
    items.forEach(item => (item.track_hover = false));
    popup.connectObject('open-state-changed', restore, owner);
    popup.actor.connectObject('captured-event', restoreIfMoved, owner);
}

/**
 * @param {Clutter.Actor} actor
 * @returns {PopupMenu.PopupBaseMenuItem[]}
 */
function itemsIn(actor) {
    return actor instanceof PopupMenu.PopupBaseMenuItem ? [actor] : actor.get_children().flatMap(itemsIn);
}
