/** A reply as it grows. Text that may turn out to be a stop string is held back from `onText`. */
export class ReplyText {
  text = "";
  stopped = false;
  private sent = 0;
  private readonly stops: string[];

  constructor(
    stops: string[],
    private readonly onText: (text: string) => void,
  ) {
    this.stops = stops.filter(Boolean);
  }

  add(piece: string): void {
    this.text += piece;
    const found = this.stops.map((stop) => this.text.indexOf(stop, this.sent)).filter((at) => at >= 0);
    this.stopped ||= found.length > 0;
    this.text = this.text.slice(0, Math.min(this.text.length, ...found));
    let safe = this.sent;
    while (safe < this.text.length && !this.stops.some((stop) => stop.startsWith(this.text.slice(safe)))) safe++;
    this.send(safe);
  }

  end(): void {
    this.send(this.text.length);
  }

  private send(upTo: number): void {
    if (upTo > this.sent) this.onText(this.text.slice(this.sent, upTo));
    this.sent = upTo;
  }
}
