// Signs in, creates, reads, updates, lists and deletes through PocketBase's own client: pocketbase.cjs URL
const assert = require("node:assert/strict");
const PocketBase = require("pocketbase/cjs");

async function main(client) {
  await client.collection("_superusers").authWithPassword("ada@larkspur.example", "any");
  assert.ok(client.authStore.token);
  const categories = client.collection("categories");
  const { id } = await categories.create({ name: "Honey", description: "From the moor" });
  await categories.update(id, { name: "Heather honey" });
  assert.equal((await categories.getOne(id)).name, "Heather honey");
  assert.equal((await categories.getList(1, 5, { filter: 'name="Heather honey"' })).items[0].id, id);
  const listed = async () => (await categories.getList(1, 50, { sort: "name" })).items.some((found) => found.id === id);
  assert.ok(await listed());
  await categories.delete(id);
  await assert.rejects(categories.getOne(id), { status: 404 });
  assert.ok(!(await listed()));
}

main(new PocketBase(process.argv[2]));
