package com.acme.shop.stock;

/** Its members have the names of Python's types, and of its own class. */
public class Item {
    public static final Item Item = new Item("sample");
    private final String label;

    public Item(String self) { label = self; }

    public String str() { return label; }

    public Item overload() { return this; }

    public Item overload(int bool) { return this; }
}
