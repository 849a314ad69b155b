// What KWin gives a script, and what its caller puts in front of it.
declare const job: {name: string; caller: string; path: string; follows: boolean; focus: string | null};
declare const workspace: any;
declare const QTimer: any;
declare function callDBus(service: string, path: string, face: string, method: string, ...rest: unknown[]): void;
