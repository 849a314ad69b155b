// The companion for VS Code and its forks. Each window runs a copy, which listens on a socket that only this
// user can reach. crates/jump/src/editor.rs is the other end.
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const readline = require('node:readline');

const vscode = require('vscode');

const CHAT_LINK = /^anthropic\.claude-code\/open\?session=[\w-]+$/;

/** One jump: first `mark`, and then `show`. */
class Jump {
    /** @type {vscode.Terminal | undefined} */
    terminal;
    /** @type {vscode.WebviewPanel | undefined} */
    marker;

    /**
     * If one of the session's ancestors is ours, puts the marker into this window's title.
     *
     * @param {{pids: number[], marker: string}} request
     */
    async mark({pids, marker}) {
        const {terminals} = vscode.window;
        const shells = await Promise.all(terminals.map(terminal => terminal.processId));
        const pid = pids.find(ancestor => shells.includes(ancestor) || ancestor === process.pid);
        if (pid === undefined) return {};
        this.terminal = terminals[shells.indexOf(pid)];
        // A window's title is that of its active editor.
        this.marker = vscode.window.createWebviewPanel('claudeCodeStatus', marker, vscode.ViewColumn.Active);
        return {pid};
    }

    /** @param {{chat?: string}} request */
    async show({chat}) {
        this.marker?.dispose();
        if (this.terminal) {
            this.terminal.show();
            return {shown: true};
        }
        if (!this.marker || !CHAT_LINK.test(chat ?? '')) return {shown: false};
        const link = await vscode.env.asExternalUri(vscode.Uri.parse(`${vscode.env.uriScheme}://${chat}`));
        return {shown: await vscode.env.openExternal(link)};
    }
}

/** @param {net.Socket} connection */
async function serve(connection) {
    const jump = new Jump();
    try {
        for await (const line of readline.createInterface({input: connection})) {
            const request = JSON.parse(line);
            const answer = await (request.action === 'mark' ? jump.mark(request) : jump.show(request));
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
