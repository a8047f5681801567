// Leads a page through every screen of the console, for the checks that each screen must pass.
import type { Page } from "playwright-core";
import { type launch, mug } from "./harness.js";
import { field, follow, line, pay, press, race, see, signIn } from "./page.js";

const address = { name: "Goods inwards", company: "Example Trading and Distribution Ltd", line1: "Unit 14, Long Meadow Industrial Estate, Riverside Road North", city: "Leeds", postal_code: "LS1 4AP", country: "GB" };

/** The page must be signed out. `at` is called on each screen, with its name. */
export async function visitScreens(desk: Awaited<ReturnType<typeof launch>>, page: Page, at: (screen: string) => Promise<void>): Promise<void> {
  const { b, create, edit, server } = desk;
  const go = (path: string) => page.goto(`${server.url}/#${path}`);
  const customer = await b.customers.create({ name: address.company, email: "accounts.payable@example.com", addresses: [address] });
  const order = await create({
    reference: `PURCHASE-ORDER-2027-LEEDS-WAREHOUSE-NORTH-${customer.id}`, customer_id: customer.id, status: "confirmed", currency: "EUR", tax_rate_ppm: 190_000, shipping: 490,
    shipping_address: address, metadata: { channel: "phone" }, payments: [{ kind: "charge", amount: 2000, method: "card" }],
    lines: [mug, { sku: "TEA-DARJ-1KG", name: "Darjeeling first flush, loose leaf, in a resealable tin", quantity: 0.55, unit: "kg", unit_price: 4200, tax_rate_ppm: 70_000 }],
  });

  await see(page, "Paste a key");
  await at("sign-in");
  await signIn(page, `${server.tokens.admin} ${server.tokens.clerkB}`);
  await press(page, "More filters");
  await see(page, address.company);
  await at("orders");
  await follow(page, "New order");
  await press(page, "Add line");
  await field(page, "Customer").fill("exam");
  await see(page, "accounts.payable");
  await field(page, "Discount").fill("1.200");
  await press(page, "Create order");
  await see(page, "is ambiguous");
  await at("new-order");

  await go(`/orders/${order.id}`);
  await press(page, "Ship");
  await field(page, "Mug (A-1), of 2 left").fill("1");
  await at("ship");
  await press(page, "Record shipment");
  await see(page, "Undo");
  await press(page, "More of line 2");
  await page.getByText("Shipping address").first().click();
  await see(page, "Use Goods inwards");
  await at("order");
  await press(page, "Take lease");
  await pay(page, "99");
  await see(page, "more than is owed");
  await at("refusal");
  await press(page, "Go back");
  await press(page, "Release lease");
  await field(page, "Note").fill("Leave at the door");
  await field(line(page, 1), "Quantity").fill("3");
  await edit(order, { note: "Call before delivery", status: "shipped" });
  await press(page, "Save");
  await see(page, "cannot be kept");
  await at("conflict");
  await press(page, "Discard my edits");
  await press(page, "Erase personal data");
  await at("erasure");
  await press(page, "Go back");

  await follow(page, "Customers");
  await see(page, "accounts.payable");
  await at("customers");
  await go(`/customers/${customer.id}`);
  await see(page, "Created");
  await at("customer");
  await press(page, "Sign out");
  await signIn(page, `${server.tokens.clerkA} ${server.tokens.clerkB}`);
  await follow(page, "Two editors");
  await see(page, "Create a sample order");
  await at("two-editors-start");
  await race(page, "collide");
  await see(page, "Theirs");
  await at("two-editors");
}
