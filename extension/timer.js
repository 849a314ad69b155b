// A timeout with one owner, who can always stop it.
import GLib from 'gi://GLib';

export class Timer {
    _source = 0;

    get isPending() {
        return this._source !== 0;
    }

    /**
     * Replaces whatever was pending.
     *
     * @param {number} milliseconds
     * @param {() => void} callback
     */
    start(milliseconds, callback) {
        this.stop();
        this._source = GLib.timeout_add(GLib.PRIORITY_DEFAULT, milliseconds, () => {
            this._source = 0;
            callback();
            return GLib.SOURCE_REMOVE;
        });
    }

    stop() {
        if (this._source) GLib.Source.remove(this._source);
        this._source = 0;
    }
}
