// A module of GNOME Shell 46 to 51 that its type definitions lack.
declare module 'resource:///org/gnome/shell/misc/util.js' {
    export function trySpawn(argv: string[]): void;
}
