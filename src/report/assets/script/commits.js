// The timeline of commits, a lane for each writer, and the writers' list.

/** @typedef {Record<string, any>} Commit An element of `commits.timeline`. */

const MOST_LANES = 8;
/** @type {Record<string, string>} */
const OPERATION_TONES = { append: "blue", overwrite: "amber", delete: "red", replace: "ink" };

/** @param {Record<string, any>} writer Or a commit. */
function writerName({ engine, job }) {
  return job === null ? engine : `${engine} · ${job}`;
}

/** @param {Commit} commit @returns {Tip} */
function describeCommit(commit) {
  const { added_delete_files: deletes, removed_data_files: removed, removed_delete_files: retired } = commit;
  return [
    `${titled(commit.operation)} at ${second(commit.committed_at)}`,
    writerName(commit),
    `Added ${counted(commit.added_data_files, "data file")}, ${bytes(commit.added_bytes)}`,
    deletes > 0 && `Added ${counted(deletes, "delete file")}`,
    removed + retired > 0 && `Removed ${counted(removed, "data file")}, ${counted(retired, "delete file")}`,
    `Snapshot ${commit.snapshot_id}`,
    !commit.is_ancestor && "Not an ancestor of this snapshot",
  ];
}

/**
 * Each commit's place in its lane, as shares of the lane's width and height.
 * @param {Commit[]} commits
 */
function placeCommits(commits) {
  const times = commits.map((commit) => Date.parse(commit.committed_at) || 0);
  const [from, span] = [times[0], times[times.length - 1] - times[0]];
  const files = commits.map((commit) => commit.added_data_files + commit.added_delete_files);
  const most = largest(files) || 1;
  return commits.map((commit, i) => ({
    commit,
    writer: writerName(commit),
    x: span > 0 ? 0.01 + (0.98 * (times[i] - from)) / span : 0.5,
    // The square root keeps a trickle visible beside a backfill.
    height: 0.12 + 0.76 * Math.sqrt(files[i] / most),
  }));
}

/**
 * A path for each operation, not an element for each commit.
 * @param {ReturnType<placeCommits>} marks
 */
function laneDrawing(marks) {
  const paths = Object.entries(OPERATION_TONES).map(([operation, tone]) => {
    const own = marks.filter(({ commit }) => commit.operation === operation);
    return svg("path", {
      class: tone,
      d: own.map(({ x, height }) => `M${x * 1000} 100v${-height * 100}`).join(""),
    });
  });
  return svg("svg", { viewBox: "0 0 1000 100", preserveAspectRatio: "none" }, paths);
}

/** @param {Commit[]} commits Oldest first, and not empty. */
function timeAxis(commits) {
  const ends = [commits[0].committed_at, commits[commits.length - 1].committed_at];
  const [from, to] = ends.map(Date.parse);
  if (!(to > from))
    return el(
      "div.axis",
      ends.map((end) => el("span", minute(end))),
    );
  const format = to - from < 600_000 ? second : minute;
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => new Date(from + (to - from) * share).toISOString());
  return el(
    "div.axis",
    ticks.map((tick) => el("span", format(tick))),
  );
}

/** @param {Commit[]} commits Oldest first, and not empty. @param {Record<string, any>[]} writers */
function timeline(commits, writers) {
  const placed = placeCommits(commits);
  const active = new Set(placed.map(({ writer }) => writer));
  const names = writers.map(writerName).filter((name) => active.has(name));
  const lanes = new Map(
    names
      .slice(0, MOST_LANES)
      .map((name) => [name, laneDrawing(placed.filter(({ writer }) => writer === name))]),
  );
  const marks = placed.filter(({ writer }) => lanes.has(writer));
  const drawing = el(
    "div",
    [...lanes].map(([name, lane]) => el("div.lane", el("p", name), lane)),
  );
  const stroke = marks.length > 300 ? 1.5 : marks.length > 60 ? 3 : 6;
  styled(drawing, { "--stroke": `${stroke}px` });
  const plot = chart("Commits by writer", drawing, {
    length: marks.length,
    describe: (i) => describeCommit(marks[i].commit),
    locate(i) {
      const lane = /** @type {Element} */ (lanes.get(marks[i].writer)).getBoundingClientRect();
      const height = lane.height * marks[i].height;
      return new DOMRect(
        lane.left + lane.width * marks[i].x - stroke / 2,
        lane.bottom - height,
        stroke,
        height,
      );
    },
    under(event) {
      const lane = /** @type {Element} */ (event.target).closest("svg");
      if (!lane) return -1;
      const { left, width } = lane.getBoundingClientRect();
      const distances = marks.map(({ writer, x }) =>
        lanes.get(writer) === lane ? Math.abs(left + width * x - event.clientX) : Infinity,
      );
      return distances.reduce((nearest, distance, i) => (distance < distances[nearest] ? i : nearest), 0);
    },
  });
  const key = legend(Object.entries(OPERATION_TONES).map(([operation, tone]) => [tone, titled(operation)]));
  key.append("A taller mark added more files.");
  const cut = `The timeline draws ${lanes.size} of ${count(names.length)} writers, those with most small files.`;
  return el(
    "div.stack.tight",
    plot,
    timeAxis(commits),
    key,
    lanes.size < names.length && el("p.caveat.cut", cut),
  );
}

/** @param {Table} table */
function commitsSection({ commits }) {
  if (commits.count === 0) return emptyState("Nothing has been committed yet.");
  const trickles = () => findingTag({ id: "trickles", severity: "medium" });
  return [
    cutNotice(commits.timeline.length, commits.count, "newest commits"),
    commits.timeline.length > 0 && timeline(commits.timeline, commits.writers),
    grid(
      "Writers",
      [
        {
          ...textColumn("Writer", writerName),
          cell: (row) => el("div.row", writerName(row), row.trickle && trickles()),
        },
        numberColumn("Commits", (row) => row.commits),
        {
          ...numberColumn("Every", (row) => row.median_interval_ms, duration),
          hint: "The median time between commits.",
        },
        numberColumn("Files each", (row) => row.files_per_commit, decimal),
        numberColumn("File size", (row) => row.bytes_per_file, bytes),
        {
          ...numberColumn("Small files", (row) => row.small_files),
          hint: "The writer's small files that compaction would merge.",
        },
        {
          title: "Last changed rows",
          key: (row) => row.last_changed_at,
          cell: (row) => minute(row.last_changed_at),
        },
      ],
      commits.writers,
    ),
  ];
}
