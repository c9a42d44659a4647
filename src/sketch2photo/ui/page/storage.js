// Keeps the user's work in IndexedDB, and the same in every open tab.

import { complain } from "./messages.js";
import { WORK, state, update, watch } from "./state.js";

const NAME = "sketch2photo";
const KEYS = Object.keys(WORK);
const LISTS = ["edits", "pictures"]; // of records that never change, each written once
const STORES = [...LISTS, "values"];
const FAILED = new Error("This browser cannot store your work, so download what you want to keep.");

function settled(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

function open() {
  const request = indexedDB.open(NAME);
  request.onupgradeneeded = () => STORES.forEach((name) => request.result.createObjectStore(name));
  return settled(request);
}

async function restore(database, keys) {
  const transaction = database.transaction(STORES);
  const values = transaction.objectStore("values");
  const get = (key) => (LISTS.includes(key) ? transaction.objectStore(key).getAll() : values.get(key));
  const entries = await Promise.all(keys.map(async (key) => [key, (await settled(get(key))) ?? WORK[key]]));
  update(Object.fromEntries(entries), { restored: true });
}

async function write(database, keys, before) {
  const transaction = database.transaction(STORES, "readwrite");
  return new Promise((resolve, reject) => {
    Object.assign(transaction, { oncomplete: resolve, onabort: reject });
    for (const key of keys) {
      if (LISTS.includes(key)) writeList(transaction.objectStore(key), state[key], before[key]);
      else transaction.objectStore("values").put(state[key], key);
    }
    transaction.commit(); // now, as the tab may be about to close
  });
}

function writeList(store, records, before) {
  const stale = new Map(before.map((record) => [record.id, record]));
  for (const record of records) {
    if (stale.get(record.id) !== record) store.put(record, record.id);
    stale.delete(record.id);
  }
  for (const id of stale.keys()) store.delete(id);
}

function follow(database) {
  const tabs = new BroadcastChannel(NAME);
  let stored = state;
  tabs.onmessage = ({ data }) => restore(database, data);
  watch(KEYS, ({ restored }) => {
    const changed = KEYS.filter((key) => state[key] !== stored[key]);
    if (!restored && changed.length) write(database, changed, stored).then(() => tabs.postMessage(changed), fail);
    stored = state;
  });
}

function fail() {
  complain(FAILED);
  window.onbeforeunload = (event) => event.preventDefault();
}

export async function keepWork() {
  try {
    const database = await open();
    await restore(database, KEYS);
    follow(database);
  } catch {
    fail();
  }
}
