CREATE TABLE `snapshots` (
  `id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `account_id` integer NOT NULL,
  `kind` integer NOT NULL,
  `cookbook_ids` blob NOT NULL,
  `retired_at` integer NOT NULL
);
CREATE INDEX `snapshot_account_id_retired_at` ON `snapshots` (`account_id`, `retired_at`);
CREATE INDEX `snapshot_retired_at` ON `snapshots` (`retired_at`);

CREATE TABLE `tallies` (
  `cookbook_id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `views` integer NOT NULL,
  `score` real NOT NULL,
  `viewers` blob NOT NULL,
  `published` integer NOT NULL,
  `published_at` integer NOT NULL,
  `pending` bool NOT NULL
);
CREATE INDEX `tally_score` ON `tallies` (`score`);
CREATE INDEX `tally_pending_published_at` ON `tallies` (`pending`, `published_at`);
