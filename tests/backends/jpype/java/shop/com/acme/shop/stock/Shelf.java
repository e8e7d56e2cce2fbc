package com.acme.shop.stock;

import java.util.ArrayList;

public class Shelf extends ArrayList<Item> {
    public Item get(String label) { return new Item(label); }

    public Shelf remove() {
        clear();
        return this;
    }
}
