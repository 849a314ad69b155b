// Test-only extension behind support/desktop.py. It runs any code sent to it: never ship it.
// Unsafe mode stays off, so the code under test meets the same D-Bus restrictions as on a desktop.
import Clutter from 'gi://Clutter';
import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import Meta from 'gi://Meta';
import Shell from 'gi://Shell';
import St from 'gi://St';

import {Extension} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';

const INTERFACE = `<node><interface name="test.rig.Driver">
  <method name="Eval"><arg type="s" direction="in"/><arg type="s" direction="out"/></method>
</interface></node>`;
const MODIFIERS = {ctrl: 'Control_L', alt: 'Alt_L', shift: 'Shift_L', super: 'Super_L'};
const AsyncFunction = (async () => {}).constructor;

const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));
const now = () => GLib.get_monotonic_time();

/** What tests see as `rig`. */
class Rig {
    _undos = [];

    constructor() {
        const backend = global.stage.context?.get_backend() ?? Clutter.get_default_backend();
        this._seat = backend.get_default_seat();
        this.plugInPointer();
        this._keyboard = this._seat.create_virtual_device(Clutter.InputDeviceType.KEYBOARD_DEVICE);
    }

    /** Unplugs the one that was there. */
    plugInPointer() {
        this._pointer?.run_dispose();
        this._pointer = this._seat.create_virtual_device(Clutter.InputDeviceType.POINTER_DEVICE);
    }

    /** Until `reset`, a call of the method goes to `wrapper`, with the real method before its arguments. */
    wrap(object, name, wrapper) {
        const method = object[name];
        if (typeof method !== 'function') throw new Error(`there is no method named ${name}`);
        object[name] = function (...values) {
            return wrapper(method.bind(this), ...values);
        };
        this._undos.unshift(() => (object[name] = method));
    }

    /** Leaves the Shell as a log-in does. The test's processes must have ended. */
    async reset() {
        for (const undo of this._undos.splice(0)) undo();
        await this.until(() => global.display.list_all_windows().length === 0);
        Main.overview.hide();
        await this.until(() => !Main.overview.visible);
        global.workspace_manager.get_workspace_by_index(0).activate(global.get_current_time());
        Main.messageTray.getSources().forEach(source => source.destroy());
        await this.moveTo(global.stage.width - 1, global.stage.height - 1);
        this.banners = 0;
    }

    /** After STOP or KILL, the Shell stands still until the process has obeyed, which it does when it next gets a core. */
    signal(pid, name) {
        const wait = `while grep -qs '^State:.[RSD]' /proc/${pid}/task/*/status; do sleep 0.01; done`;
        const script = `kill -${name} ${pid}; ${name === 'CONT' ? '' : wait}`;
        GLib.spawn_command_line_sync(`sh -c ${GLib.shell_quote(script)}`);
    }

    sleep(ms) {
        return sleep(ms);
    }

    /** Polls `probe` until it gives something truthy, and returns that. */
    async until(probe, seconds = 15) {
        for (const end = now() + seconds * 1e6; now() < end; await sleep(20)) {
            const value = await probe();
            if (value) return value;
        }
        throw new Error(`timed out after ${seconds} s`);
    }

    /** The first visible Shell actor whose text or accessible name is `name`. */
    find(name, actor = global.stage) {
        if (!actor.mapped) return null;
        if (actor.text === name || actor.accessible_name === name) return actor;
        for (const child of actor.get_children()) {
            const found = this.find(name, child);
            if (found) return found;
        }
        return null;
    }

    /** All visible text below `actor`, in reading order, without a row's digit and the panel's small counts. */
    texts(actor) {
        if (!actor.mapped || actor.opacity === 0 || /status-(digit|count)/.test(actor.style_class)) return [];
        if (actor instanceof St.Label) return actor.text ? [actor.text] : [];
        return actor.get_children().flatMap(child => this.texts(child));
    }

    descendants(actor) {
        return [actor, ...actor.get_children().flatMap(child => this.descendants(child))];
    }

    async scrollAt(x, y, steps) {
        this._pointer.notify_absolute_motion(now(), x, y);
        for (let step = 0; step < steps; step++) {
            await sleep(20);
            this._pointer.notify_discrete_scroll(now(), Clutter.ScrollDirection.DOWN, Clutter.ScrollSource.WHEEL);
        }
    }

    async moveTo(x, y) {
        this._pointer.notify_absolute_motion(now(), x, y);
        await sleep(60);
    }

    async clickAt(x, y) {
        this._pointer.notify_absolute_motion(now(), x, y);
        for (const state of [Clutter.ButtonState.PRESSED, Clutter.ButtonState.RELEASED]) {
            await sleep(60);
            this.clickedAt = now();
            this._pointer.notify_button(this.clickedAt, Clutter.BUTTON_PRIMARY, state);
        }
        await sleep(100);
    }

    async click(name) {
        const actor = await this.until(() => {
            const found = this.find(name);
            return found?.has_allocation() && found;
        });
        await this.clickOn(actor);
    }

    async nextFrame() {
        let hasPainted = false;
        const painted = global.stage.connect('after-paint', () => (hasPainted = true));
        global.stage.queue_redraw();
        await this.until(() => hasPainted);
        global.stage.disconnect(painted);
    }

    /** The pointer itself can move what it is over, such as a row's buttons. So this waits until that stands still. */
    async clickOn(actor) {
        const centre = () => actor.mapped && actor.has_allocation() && actor.get_transformed_extents().get_center();
        const {x, y} = await this.until(async () => {
            const before = centre();
            if (!before) return false;
            await this.moveTo(before.x, before.y);
            await this.nextFrame();
            const after = centre();
            return after && after.equal(before) && after;
        });
        await this.clickAt(x, y);
    }

    /** Presses a chord such as "super+j", "ctrl+shift+T" or "Return". */
    async key(chord) {
        const keyvals = chord.split('+').map(name => {
            const keyval = Clutter[`KEY_${MODIFIERS[name] ?? name}`];
            if (keyval === undefined) throw new Error(`unknown key: ${name}`);
            return keyval;
        });
        await this._press(keyvals);
        await sleep(100);
    }

    /** Types printable ASCII, whose keyvals equal its code points. */
    async type(text) {
        for (const char of text) await this._press([char.codePointAt(0)]);
    }

    async _press(keyvals) {
        for (const keyval of keyvals) this._keyboard.notify_keyval(now(), keyval, Clutter.KeyState.PRESSED);
        for (const keyval of [...keyvals].reverse())
            this._keyboard.notify_keyval(now(), keyval, Clutter.KeyState.RELEASED);
        await sleep(10);
    }

    /** `area` is [x, y, width, height]; the default is the whole screen. */
    async screenshot(path, area = [0, 0, global.stage.width, global.stage.height]) {
        const stream = Gio.File.new_for_path(path).replace(null, false, Gio.FileCreateFlags.NONE, null);
        await new Shell.Screenshot().screenshot_area(...area, stream);
        stream.close(null);
    }
}

export default class Driver extends Extension {
    enable() {
        this._rig = new Rig();
        this._rig.banners = 0;
        Main.messageTray.connectObject(
            'notify::visible',
            tray => {
                this._rig.banners += tray.visible;
            },
            this,
        );
        this._object = Gio.DBusExportedObject.wrapJSObject(INTERFACE, this);
        this._object.export(Gio.DBus.session, '/test/rig/Driver');
        this._announce().catch(logError);
    }

    disable() {
        if (this._name) Gio.bus_unown_name(this._name);
        Main.messageTray.disconnectObject(this);
        this._object.unexport();
        this._name = this._object = this._rig = null;
    }

    /** Owning the name means ready: started, every extension loaded, the overview closed. */
    async _announce() {
        await this._rig.until(() => !Main.layoutManager._startingUp, 90);
        await Main.extensionManager._initializationPromise;
        Main.overview.hide();
        await this._rig.until(() => !Main.overview.visible);
        this._name = Gio.DBus.session.own_name('test.rig.Driver', Gio.BusNameOwnerFlags.NONE, null, null);
    }

    async EvalAsync([code], invocation) {
        const scope = {Clutter, Gio, GLib, Main, Meta, Shell, St, rig: this._rig};
        const compile = body => new AsyncFunction(...Object.keys(scope), body);
        try {
            let run;
            try {
                run = compile(`return (${code}\n);`);
            } catch {
                run = compile(code);
            }
            const value = await run(...Object.values(scope));
            invocation.return_value(new GLib.Variant('(s)', [JSON.stringify(value ?? null)]));
        } catch (error) {
            invocation.return_dbus_error('test.rig.Error', String(error));
        }
    }
}
