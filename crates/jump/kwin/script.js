// Claude Code Status: a script for KWin, which has no other way to tell of its windows. It does one job, and unloads
// itself once that is done or its caller has gone. The caller puts `job` in front of this text.
/* global job, workspace, callDBus, QTimer */

/** A caller that was killed is noticed within this time, or at the next change. */
const CHECK_MS = 10000;

const tell = (/** @type {unknown} */ news) =>
    callDBus(job.caller, job.path, 'org.gnome.Shell.Extensions.ClaudeCodeStatus.KWin', 'Tell', JSON.stringify(news));
const unload = () => callDBus('org.kde.KWin', '/Scripting', 'org.kde.kwin.Scripting', 'unloadScript', job.name);
/** The first 64 bits of its UUID. */
const idOf = (/** @type {any} */ window) =>
    String(window.internalId)
        .replace(/[^0-9a-f]/g, '')
        .slice(0, 16);
/** A menu takes the keyboard, and the window that had it stays the active one. */
const menus = () => workspace.windowList().filter((/** @type {any} */ window) => window.popupWindow && !window.tooltip);
const describe = (/** @type {any} */ window) => ({
    id: idOf(window),
    pid: window.pid,
    title: window.caption,
    focused: window === workspace.activeWindow,
    is_under_a_menu:
        window === workspace.activeWindow && menus().some((/** @type {any} */ menu) => menu.pid !== window.pid),
});

function unloadIfAlone() {
    const bus = 'org.freedesktop.DBus';
    callDBus(bus, '/', bus, 'NameHasOwner', job.caller, (/** @type {boolean} */ isThere) => isThere || unload());
}

/** @param {any} window */
function followTitle(window) {
    window.captionChanged.connect(() => tell({title: describe(window)}));
}

// It stands here so that it lives as long as the script does.
const timer = new QTimer();
const windows = workspace.windowList().filter((/** @type {any} */ window) => window.normalWindow && window.pid > 0);
if (job.follows) {
    windows.forEach(followTitle);
    workspace.windowAdded.connect(followTitle);
    workspace.windowActivated.connect((/** @type {any} */ window) => {
        tell({focus: window ? idOf(window) : null});
        unloadIfAlone();
    });
    timer.timeout.connect(unloadIfAlone);
    timer.interval = CHECK_MS;
    timer.start();
}
const wanted = windows.find((/** @type {any} */ window) => idOf(window) === job.focus);
if (wanted) {
    // By a setting, KWin would otherwise bring the window to this desktop.
    if (!wanted.onAllDesktops && !wanted.desktops.includes(workspace.currentDesktop))
        workspace.currentDesktop = wanted.desktops[0];
    workspace.activeWindow = wanted;
}
tell({windows: windows.map(describe)});
if (!job.follows) unload();
