-- One board. `node .scenario/make-queries.js` writes leaderboard_queries.json from it, with $level as 1, 2, 3 or NULL.

-- Read through a stated shape, because DuckDB's guess at a field's type changes with the files that are there.
WITH files AS (
  SELECT row_number() OVER () AS submission, from_json(to_json(entry), '{
    "status": "VARCHAR",
    "participants": {"agent": "VARCHAR", "executor": "VARCHAR", "assistant": "VARCHAR"},
    "results": [{
      "format_version": "INTEGER", "dataset": "VARCHAR", "dataset_revision": "VARCHAR", "split": "VARCHAR",
      "level": "INTEGER", "tasks_in_level": "INTEGER", "shard_index": "INTEGER", "num_shards": "INTEGER",
      "scorer": "VARCHAR", "timeout": "DOUBLE", "repeat": "INTEGER", "complete": "BOOLEAN",
      "rerun": {"only": "VARCHAR"}, "model": "VARCHAR", "strategy": "VARCHAR",
      "audit": {"probes": "INTEGER", "right": "INTEGER"},
      "task_results": [{
        "task_id": "VARCHAR", "level": "INTEGER", "is_correct": "BOOLEAN", "status": "VARCHAR", "elapsed_time": "DOUBLE"
      }]
    }]
  }') AS doc
  FROM results AS entry
),
shards AS (
  SELECT submission, coalesce(doc.participants.agent, doc.participants.executor, doc.participants.assistant) AS id,
    unnest(doc.results) AS shard
  FROM files
  WHERE coalesce(doc.status, 'completed') = 'completed'
),
-- Every shard is there once, and all of them are of one official run.
submissions AS (
  SELECT submission, id, max(shard.level) AS level, max(shard.tasks_in_level) AS expected, max(shard.model) AS model,
    max(shard.strategy) AS strategy, max(shard.timeout) AS timeout, flatten(list(shard.task_results)) AS tasks,
    sum(shard.audit.probes)::INTEGER AS probes, sum(shard.audit."right")::INTEGER AS probes_right
  FROM shards
  WHERE id <> ''
  GROUP BY submission, id
  HAVING bool_and(coalesce(
      shard.format_version = 1 AND shard.dataset = 'gaia' AND shard.split = 'validation' AND shard.scorer = 'official'
      AND shard.repeat = 1 AND shard.complete AND shard.rerun.only IS NULL, false))
    AND count(DISTINCT concat(shard.level, '/', shard.tasks_in_level, '/', shard.num_shards, '/', shard.dataset_revision)) = 1
    AND count(*) = max(shard.num_shards) AND count(DISTINCT shard.shard_index) = count(*)
),
-- A level's board takes runs of that level and of all levels. The overall board takes only the latter.
attempts AS (
  SELECT submission, id, expected, model, strategy, timeout, probes, probes_right, unnest(tasks) AS task
  FROM submissions
  WHERE level IS NULL OR level = $level
),
whole AS (
  SELECT * FROM attempts
  WINDOW run AS (PARTITION BY submission)
  QUALIFY count(*) OVER run = expected AND count(DISTINCT task.task_id) OVER run = expected
    AND count(task.is_correct) OVER run = expected
),
scores AS (
  SELECT id, model, strategy, timeout, probes, probes_right,
    count(*) FILTER (task.is_correct) AS correct, count(*) AS total,
    count(*) FILTER (task.status <> 'answered') AS errors, avg(task.elapsed_time) AS seconds
  FROM whole
  WHERE $level IS NULL OR task.level = $level
  GROUP BY submission, id, model, strategy, timeout, probes, probes_right
)
-- Each agent's best submission, beside how many it has made.
SELECT id, round(100.0 * correct / total, 2) AS "Accuracy (%)", correct AS "Correct", total AS "Tasks",
  errors AS "Errors", round(seconds, 1) AS "Seconds a task", timeout AS "Time limit", model AS "Model",
  strategy AS "Strategy", probes AS "Audit probes", probes_right AS "Right with a decoy",
  count(*) OVER (PARTITION BY id) AS "Submissions"
FROM scores
QUALIFY row_number() OVER (PARTITION BY id ORDER BY 1.0 * correct / total DESC, seconds) = 1
ORDER BY "Accuracy (%)" DESC, seconds, id
