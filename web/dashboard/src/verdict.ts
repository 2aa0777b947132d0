import { element, fill, find } from "./dom";
import { timeOfDay } from "./format";
import type { Verdict } from "./state";

const titles = { healthy: "Healthy", degraded: "Degraded", failing: "Failing", lost: "No contact" };

const reason = (level: string, fact: string, advice: string) => element("li", level, element("b", "", fact), " ", advice);

function show(level: keyof typeof titles, reasons: HTMLElement[]): void {
  document.title = `${titles[level]} · Larder`;
  document.body.dataset.level = level;
  fill(find("#verdict h1"), titles[level]);
  fill(find("#verdict ul"), ...reasons);
}

export function showVerdict({ level, reasons }: Verdict): void {
  const given = (reasons ?? []).map((r) => reason(r.level, r.fact, r.advice));
  const allIsWell = reason(level, "Answers are fresh.", "Every service answers, and the workers are keeping up.");
  show(level, level === "healthy" ? [allIsWell, ...given] : given);
}

export function showLost(lastHeard: Date | undefined): void {
  const shown = lastHeard ? `The figures below are from ${timeOfDay(lastHeard)}. ` : "";
  show("lost", [reason("lost", "This page has lost the server.", `${shown}It keeps trying.`)]);
}
