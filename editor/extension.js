// The companion for VS Code and its forks. Each window runs a copy, which listens on a socket that only this
// user can reach. crates/jump/src/editor.rs is the other end.
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const readline = require('node:readline');

const vscode = require('vscode');

const CHAT_LINK = /^anthropic\.claude-code\/open\?session=([\w-]+)$/;
const ACTIONS = /** @type {const} */ (['find', 'confirm', 'mark', 'show']);
const MARKER_TYPE = 'sessionStatusMarker';
/** The editor learns of the focus, and tells of a new tab, within this time. */
const PATIENCE_MS = 1000;

/**
 * @param {vscode.Event<unknown>} event - after which to test again
 * @param {() => boolean} test
 * @returns {Promise<boolean>} whether it came to hold
 */
function comesTrue(event, test) {
    return new Promise(resolve => {
        const finish = () => {
            listener.dispose();
            clearTimeout(timer);
            resolve(test());
        };
        const listener = event(() => test() && finish());
        const timer = setTimeout(finish, test() ? 0 : PATIENCE_MS);
    });
}

/** @param {vscode.Tab | undefined} tab */
const isChat = tab => tab?.input instanceof vscode.TabInputWebview && /claude/i.test(tab.input.viewType);

/** One jump: `find`, then `confirm` or `mark`, and then `show`. */
class Jump {
    /** @type {vscode.Terminal | undefined} */
    terminal;
    /** @type {vscode.WebviewPanel | undefined} */
    marker;

    /**
     * If one of the session's ancestors is ours, tells which, and the words that this window's title usually has.
     *
     * @param {{pids: number[]}} request
     */
    async find({pids}) {
        const {terminals} = vscode.window;
        const shells = await Promise.all(terminals.map(terminal => terminal.processId));
        const pid = pids.find(ancestor => shells.includes(ancestor) || ancestor === process.pid);
        if (pid === undefined) return {};
        this.terminal = terminals[shells.indexOf(pid)];
        return {pid, title: [vscode.workspace.name ?? '', vscode.env.appName]};
    }

    async confirm() {
        return {focused: await comesTrue(vscode.window.onDidChangeWindowState, () => vscode.window.state.focused)};
    }

    /** @param {{marker: string}} request */
    async mark({marker}) {
        // A window's title is that of its active editor.
        this.marker = vscode.window.createWebviewPanel(MARKER_TYPE, marker, vscode.ViewColumn.Active);
        return {};
    }

    /** @param {{chat?: string}} request */
    async show({chat}) {
        const {window, commands} = vscode;
        this.marker?.dispose();
        if (this.terminal) {
            this.terminal.show();
            return {
                shown: await comesTrue(window.onDidChangeActiveTerminal, () => window.activeTerminal === this.terminal),
            };
        }
        const [, session] = CHAT_LINK.exec(chat ?? '') ?? [];
        if (!session) return {shown: false};
        // Opening a chat by its id knows only editor tabs, and would make a second copy of one in the side bar.
        if (!window.tabGroups.all.some(group => group.tabs.some(isChat))) {
            await commands.executeCommand('claude-vscode.sidebar.open');
            return {shown: false};
        }
        await commands.executeCommand('claude-vscode.primaryEditor.open', session);
        return {
            shown: await comesTrue(window.tabGroups.onDidChangeTabs, () =>
                isChat(window.tabGroups.activeTabGroup.activeTab),
            ),
        };
    }
}

/** @param {net.Socket} connection */
async function serve(connection) {
    const jump = new Jump();
    try {
        for await (const line of readline.createInterface({input: connection})) {
            const request = JSON.parse(line);
            const action = ACTIONS.find(each => each === request.action);
            const answer = action ? await jump[action](request) : {};
            connection.write(`${JSON.stringify(answer)}\n`);
        }
    } catch {
        // The helper has gone, or this was not the helper.
    }
    jump.marker?.dispose();
    connection.destroy();
}

/** @param {vscode.ExtensionContext} context */
exports.activate = context => {
    if (!process.env.XDG_RUNTIME_DIR) return;
    const folder = path.join(process.env.XDG_RUNTIME_DIR, 'claude-code-status-editor');
    const socket = path.join(folder, `${process.pid}.sock`);
    fs.mkdirSync(folder, {recursive: true, mode: 0o700});
    fs.rmSync(socket, {force: true});
    const server = net.createServer(connection => serve(connection.on('error', () => {})));
    server.listen(socket, () => fs.chmodSync(socket, 0o600));
    context.subscriptions.push({dispose: () => server.close()});
};
