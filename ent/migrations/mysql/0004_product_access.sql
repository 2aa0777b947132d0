-- The default backfills existing rows, and applies to an INSERT that omits the column. Earlier releases kept no history of
-- on_sale, so a product that is off sale and has been updated counts as once on sale.
ALTER TABLE `skus`
  ADD COLUMN `was_on_sale` bool NOT NULL DEFAULT (`on_sale` OR `version` > 1),
  ADD COLUMN `purchase_limit` bigint NOT NULL DEFAULT 0;

UPDATE `skus` SET `was_on_sale` = true WHERE `id` IN (SELECT `sku_id` FROM `stocks` WHERE `reserved` > 0 OR `sold` > 0);
