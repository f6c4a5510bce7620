export interface Place {
  file: string;
  line?: number;
  column?: number;
}

export interface Problem {
  place?: Place | undefined;
  message: string;
}

export function formatPlace({ file, line, column }: Place): string {
  return [file, line, column].filter((part) => part !== undefined).join(":");
}

/** Something the user gave us cannot be used. The command line prints it and exits with 2. */
export class InputError extends Error {
  override name = "InputError";
  readonly problems: readonly Problem[];

  constructor(problems: string | readonly Problem[]) {
    const list = typeof problems === "string" ? [{ message: problems }] : problems;
    super(
      list
        .map(({ place, message }: Problem) => (place ? `${formatPlace(place)}: ${message}` : message))
        .join("\n"),
    );
    this.problems = list;
  }
}
