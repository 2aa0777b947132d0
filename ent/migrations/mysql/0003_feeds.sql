CREATE TABLE IF NOT EXISTS `snapshots` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `account_id` bigint NOT NULL,
  `kind` tinyint NOT NULL,
  `cookbook_ids` blob NOT NULL,
  `retired_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  INDEX `snapshot_account_id_retired_at` (`account_id`, `retired_at`),
  INDEX `snapshot_retired_at` (`retired_at`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `tallies` (
  `cookbook_id` bigint NOT NULL AUTO_INCREMENT,
  `views` bigint NOT NULL,
  `score` double NOT NULL,
  `viewers` blob NOT NULL,
  `published` bigint NOT NULL,
  `published_at` bigint NOT NULL,
  `pending` bool NOT NULL,
  PRIMARY KEY (`cookbook_id`),
  INDEX `tally_score` (`score`),
  INDEX `tally_pending_published_at` (`pending`, `published_at`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;
