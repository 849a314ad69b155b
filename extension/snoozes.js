// How long each kind of snooze lasts, in seconds.

export const USUAL_SECONDS = 15 * 60;
export const HOUR_SECONDS = 60 * 60;

const MORNING_HOUR = 9;
/** Until this hour it is still last night, and the morning is today's. */
const END_OF_NIGHT_HOUR = 5;

export function secondsUntilMorning() {
    const morning = new Date();
    if (morning.getHours() >= END_OF_NIGHT_HOUR) morning.setDate(morning.getDate() + 1);
    morning.setHours(MORNING_HOUR, 0, 0, 0);
    return Math.ceil((morning.getTime() - Date.now()) / 1000);
}
