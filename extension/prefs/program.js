// Runs our own program for the settings dialog.
import Gio from 'gi://Gio';
import GLib from 'gi://GLib';

const NAME = 'claude-code-status';

/**
 * Rejects where the program is missing.
 *
 * @param {string[]} words
 * @returns {Promise<{output: string, errors: string, succeeded: boolean}>}
 */
export async function run(...words) {
    const own = GLib.build_filenamev([GLib.get_home_dir(), '.local', 'bin', NAME]);
    const program = GLib.find_program_in_path(own) ?? NAME;
    const flags = Gio.SubprocessFlags.STDOUT_PIPE | Gio.SubprocessFlags.STDERR_PIPE;
    const child = Gio.Subprocess.new([program, ...words], flags);
    const result = await new Promise(resolve =>
        child.communicate_utf8_async(null, null, (_child, done) => resolve(done)),
    );
    const [, output, errors] = child.communicate_utf8_finish(result);
    return {output: output ?? '', errors: errors ?? '', succeeded: child.get_successful()};
}
