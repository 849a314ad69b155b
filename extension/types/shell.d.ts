// The types of GNOME Shell 46, the oldest that the extension supports, and what they leave out.
import '@girs/gjs';
import '@girs/gjs/dom';
import '@girs/gnome-shell/ambient';
import '@girs/gnome-shell/extensions/global';

declare module '@girs/gobject-2.0/gobject-2.0' {
    namespace GObject {
        interface Object {
            connectObject(...signalsHandlersAndOwner: unknown[]): void;
            disconnectObject(owner: object): void;
        }
    }
}

declare module '@girs/gnome-shell/ui/panel' {
    interface Panel {
        menuManager: {activeMenu: {close(): void} | null};
    }
}
