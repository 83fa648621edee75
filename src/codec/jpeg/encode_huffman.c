/* The procedures of T.81's annexes C and K.2. */
#include "codec/jpeg/encode_huffman.h"

#include <string.h>

enum {
    MOST_LEAVES = PXF_JPEG_MAX_SYMBOLS + 1,
    DEEPEST = 64, /* counts of 32 bits cannot make a tree this deep */
    VALUE_SIZE_MASK = 15,
};

typedef struct subtree {
    uint64_t count;
    int node;
} subtree;

/* Of equals, the last. Ties decide the code's shape, so they go as in libjpeg-turbo. */
static int lightest(const subtree *trees, int count, int except) {
    int best = except == 0;
    for (int i = best + 1; i < count; i++)
        if (i != except && trees[i].count <= trees[best].count)
            best = i;
    return best;
}

/* Leaves are the first nodes, and every node comes before its parent. */
static void find_depths(subtree *trees, int leaves, int *depths) {
    int parents[2 * MOST_LEAVES], nodes = leaves;
    for (int left = leaves; left > 1; left--) {
        const int kept = lightest(trees, left, -1), merged = lightest(trees, left, kept);
        parents[trees[kept].node] = parents[trees[merged].node] = nodes;
        trees[kept] = (subtree){trees[kept].count + trees[merged].count, nodes++};
        memmove(trees + merged, trees + merged + 1, (size_t)(left - merged - 1) * sizeof *trees);
    }
    for (int node = nodes - 2; node >= 0; node--)
        depths[node] = depths[parents[node]] + 1;
}

/* Of two leaves that lie too deep, one replaces their parent, and the other joins a higher leaf. */
static void limit_depth(int *leaves_at) {
    for (int depth = DEEPEST - 1; depth > PXF_JPEG_MAX_CODE_BITS; depth--)
        while (leaves_at[depth]) {
            int higher = depth - 2;
            while (!leaves_at[higher])
                higher--;
            leaves_at[depth] -= 2;
            leaves_at[depth - 1]++;
            leaves_at[higher]--;
            leaves_at[higher + 1] += 2;
        }
}

static void fit_list(const uint32_t *counts, int symbols, pxf_jpeg_code_list *list) {
    subtree trees[MOST_LEAVES];
    uint8_t symbol_of_leaf[MOST_LEAVES];
    int used = 0, depths[2 * MOST_LEAVES] = {0}, leaves_at[DEEPEST] = {0};
    for (int symbol = 0; symbol < symbols; symbol++)
        if (counts[symbol]) {
            symbol_of_leaf[used] = (uint8_t)symbol;
            trees[used] = (subtree){counts[symbol], used};
            used++;
        }
    *list = (pxf_jpeg_code_list){.symbols = {0}};
    if (!used)
        return;
    trees[used] = (subtree){1, used}; /* takes the code of all ones, which JPEG forbids */
    find_depths(trees, used + 1, depths);
    for (int leaf = 0; leaf <= used; leaf++)
        leaves_at[depths[leaf]]++;
    for (int depth = 1, listed = 0; listed < used; depth++)
        for (int leaf = 0; leaf < used; leaf++)
            if (depths[leaf] == depth)
                list->symbols[listed++] = symbol_of_leaf[leaf];
    limit_depth(leaves_at);
    for (int length = 1, left = used; length <= PXF_JPEG_MAX_CODE_BITS; length++) {
        list->codes_of_length[length - 1] = (uint8_t)PXF_MIN(leaves_at[length], left);
        left -= list->codes_of_length[length - 1];
    }
}

void pxf_jpeg_fit_lists(const pxf_jpeg_by_symbol *counts, pxf_jpeg_code_lists *lists) {
    for (int pair = 0; pair < PXF_JPEG_TABLE_PAIRS; pair++) {
        fit_list(counts->of[pair], PXF_JPEG_MAX_SYMBOLS, &lists->ac[pair]);
        fit_list(counts->of[pair] + PXF_JPEG_FIRST_DC_SYMBOL,
                 PXF_JPEG_PAIR_SYMBOLS - PXF_JPEG_FIRST_DC_SYMBOL, &lists->dc[pair]);
    }
}

static void assign_list(const pxf_jpeg_code_list *list, uint32_t *codes) {
    const uint8_t *symbol = list->symbols;
    for (uint32_t length = 1, code = 0; length <= PXF_JPEG_MAX_CODE_BITS; length++, code *= 2)
        for (int i = 0; i < list->codes_of_length[length - 1]; i++, symbol++, code++) {
            const uint32_t size = *symbol & VALUE_SIZE_MASK;
            codes[*symbol] = code << size << PXF_JPEG_CODE_LENGTH_BITS | (length + size);
        }
}

void pxf_jpeg_assign_codes(const pxf_jpeg_code_lists *lists, pxf_jpeg_by_symbol *codes) {
    memset(codes, 0, sizeof *codes);
    for (int pair = 0; pair < PXF_JPEG_TABLE_PAIRS; pair++) {
        assign_list(&lists->ac[pair], codes->of[pair]);
        assign_list(&lists->dc[pair], codes->of[pair] + PXF_JPEG_FIRST_DC_SYMBOL);
    }
}
