/** Where an entry stands. */
export interface Mark {
  /** Within its run, from 0. */
  position: number;
  /** Among all runs. Never reused, so it also tells a pruned run from a later one with its id. */
  cursor: string;
}

export interface Entry extends Mark {
  runId: string;
  /** JSON. The store does not look inside. */
  body: string;
}

/** What lists of runs are made from. It can always be worked out again from the journal. */
export interface RunRow {
  id: string;
  status: string;
  agent: string | null;
  startedAt: number;
  endedAt: number | null;
  /** Whether something in the run is for a person to settle. */
  waiting: boolean;
  /** JSON. */
  summary: string;
}

export interface Append {
  runId: string;
  position: number;
  /** The cursor of the entry before it, which must still be there: a pruned run takes no more. */
  after?: string | undefined;
  body: string;
  /** Left out when it has not changed. */
  row?: RunRow | undefined;
  /** Approvals that this entry opens. */
  approvalIds?: readonly string[] | undefined;
  /** Amounts to add to the store's running totals. */
  counts?: ReadonlyMap<string, number> | undefined;
  /** Whether the entry must survive a power cut, and not just a crash, before the append returns. */
  sync: boolean;
}

export interface RunQuery {
  status?: string | undefined;
  agent?: string | undefined;
  waiting?: boolean | undefined;
  /** Only runs that come after this one in the list. */
  after?: Pick<RunRow, "startedAt" | "id"> | undefined;
  limit: number;
}

/** Journals of runs. Any number of processes may use one store at once. */
export interface Store {
  /** All or nothing. Gives `undefined`, and changes nothing, when the position is taken or `after` is gone. */
  append(entry: Append): Promise<Mark | undefined>;
  /** The run's last entry. */
  head(runId: string): Promise<Mark | undefined>;
  read(runId: string, from: number, limit?: number): Promise<Entry[]>;
  /** Entries of all runs that come after the cursor, with no gap and no repeat from call to call. */
  changes(cursor: string, limit: number): Promise<Entry[]>;
  /** A cursor from which `changes` gives only what is yet to come. */
  latestCursor(): Promise<string>;
  /** Newest first. */
  listRuns(query: RunQuery): Promise<RunRow[]>;
  runOfApproval(approvalId: string): Promise<string | undefined>;
  /** The running totals, which outlast pruning. */
  counts(): Promise<Map<string, number>>;
  /** Deletes runs that ended before this time and have nothing waiting. Gives how many. */
  prune(endedBefore: number): Promise<number>;
  close(): Promise<void>;
}
